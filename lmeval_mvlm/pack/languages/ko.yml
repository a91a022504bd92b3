code: ko
name: Korean
aliases: [한국어, kor, kor_Hang, ko_KR]
code_page: cp949

prompt:
  hint: "힌트:"
  question: "질문:"
  options: "선택지:"
  select: 위 선택지 중에서 정답을 골라 주세요.
  yes_no: 예 또는 아니요로 대답해 주세요.
  instruction_openers: [대답, 답해, 답변, 답하]
  yes: [예, 네]
  no: [아니요, 아니오]
  short:
    hint: "맥락:"
    select: 주어진 선택지의 알파벳으로 바로 답하세요.
    yes_no: 질문에 한 단어나 구로 답하세요.

sample:
  shapes: {circle: 원, square: 정사각형, triangle: 삼각형, star: 별, cross: 십자가, arrow: 화살표}
  colours: {red: 빨간색, blue: 파란색, green: 초록색, yellow: 노란색}
  which_shape: 이미지에 어떤 도형이 있나요?
  which_colour: 도형은 무슨 색인가요?
  how_many: 이미지에 원이 몇 개 있나요?
  chart_hint: 그래프는 세 번의 측정 결과를 보여 줍니다.
  tallest: 가장 높은 막대는 무슨 색인가요?
  shortest: 가장 낮은 막대는 무슨 색인가요?
  arrow_to: 화살표는 무엇을 가리키나요?
  arrow_from: 화살표의 시작점에는 무엇이 있나요?
  exists: 이미지에 {} 모양이 있나요?
  count: 이미지에 원이 정확히 {}개 있나요?
  left: 원이 정사각형의 왼쪽에 있나요?
  right: 원이 정사각형의 오른쪽에 있나요?
  colour: 도형이 {}인가요?
  title: 이 포스터의 제목이 “{}”인가요?
  name: 이 얼굴 아래의 이름이 “{}”인가요?
  day: 이미지는 낮 풍경인가요?
  night: 이미지는 밤 풍경인가요?
  pyramid: 이미지의 건축물은 피라미드인가요?
  bridge: 이미지의 건축물은 다리인가요?
  rectangles: 이 그림은 직사각형으로 이루어져 있나요?
  circles: 이 그림은 원으로 이루어져 있나요?
  word: 이미지의 단어가 “{}”인가요?
  stop: 자동차는 이 신호등에서 멈춰야 하나요?
  go: 자동차는 이 신호등에서 계속 가도 되나요?
  result: 이미지의 계산 결과가 {}인가요?
  water: 이미지의 라틴어 단어는 “물”이라는 뜻인가요?
  fire: 이미지의 라틴어 단어는 “불”이라는 뜻인가요?
  output: 이미지의 파이썬 코드의 출력이 {}인가요?

reader:
  yes: [예, 네]
  no: [아니요, 아니오]
