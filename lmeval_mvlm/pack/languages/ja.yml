code: ja
name: Japanese
aliases: [日本語, jp, jpn, jpn_Jpan, ja_JP]
code_page: cp932

prompt:
  hint: ヒント：
  question: 質問：
  options: 選択肢：
  select: 上記の選択肢から正しい答えを選んでください。
  yes_no: はいかいいえで答えてください。
  instruction_openers: [答えて, お答え, 回答]
  yes: [はい]
  no: [いいえ]
  short:
    hint: 文脈：
    select: 与えられた選択肢の記号で直接答えてください。
    yes_no: 質問に一つの単語または語句で答えてください。

sample:
  shapes: {circle: 円, square: 正方形, triangle: 三角形, star: 星, cross: 十字, arrow: 矢印}
  colours: {red: 赤, blue: 青, green: 緑, yellow: 黄色}
  which_shape: 画像にはどの図形がありますか？
  which_colour: 図形は何色ですか？
  how_many: 画像に円はいくつありますか？
  chart_hint: グラフは三回の測定結果を示しています。
  tallest: 最も高い棒は何色ですか？
  shortest: 最も低い棒は何色ですか？
  arrow_to: 矢印は何を指していますか？
  arrow_from: 矢印の始点には何がありますか？
  exists: 画像に{}はありますか？
  count: 画像に円はちょうど{}個ありますか？
  left: 円は正方形の左にありますか？
  right: 円は正方形の右にありますか？
  colour: 図形の色は{}ですか？
  title: このポスターの題名は「{}」ですか？
  name: この顔の下の名前は「{}」ですか？
  day: 画像は昼の風景ですか？
  night: 画像は夜の風景ですか？
  pyramid: 画像の建造物はピラミッドですか？
  bridge: 画像の建造物は橋ですか？
  rectangles: この絵は長方形でできていますか？
  circles: この絵は円でできていますか？
  word: 画像の単語は「{}」ですか？
  stop: 車はこの信号で止まる必要がありますか？
  go: 車はこの信号で進んでもよいですか？
  result: 画像の計算の結果は{}ですか？
  water: 画像のラテン語の単語は「水」という意味ですか？
  fire: 画像のラテン語の単語は「火」という意味ですか？
  output: 画像のPythonコードは{}を出力しますか？

reader:
  yes: [はい]
  no: [いいえ]
