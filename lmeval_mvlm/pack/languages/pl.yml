code: pl
name: Polish
aliases: [Polski, pol, pol_Latn, pl_PL]
code_page: cp1250

prompt:
  hint: "Wskazówka:"
  question: "Pytanie:"
  options: "Opcje:"
  select: Wybierz poprawną odpowiedź spośród powyższych opcji.
  yes_no: Odpowiedz tak lub nie.
  instruction_openers: [proszę, odpowiedz, odpowiedzieć, odpowiedź]
  yes: [tak]
  no: [nie]
  short:
    hint: "Kontekst:"
    select: Odpowiedz od razu literą jednej z podanych opcji.
    yes_no: Odpowiedz na pytanie jednym słowem lub wyrażeniem.

sample:
  shapes: {circle: koło, square: kwadrat, triangle: trójkąt, star: gwiazda, cross: krzyż, arrow: strzałka}
  colours: {red: czerwony, blue: niebieski, green: zielony, yellow: żółty}
  which_shape: Jaka figura jest na obrazie?
  which_colour: Jaki kolor ma figura?
  how_many: Ile kół jest na obrazie?
  chart_hint: Wykres przedstawia wyniki trzech pomiarów.
  tallest: Jaki kolor ma najwyższy słupek?
  shortest: Jaki kolor ma najniższy słupek?
  arrow_to: Co znajduje się przy grocie strzałki?
  arrow_from: Co znajduje się na początku strzałki?
  exists: Czy na obrazie jest {}?
  count: Czy liczba kół na obrazie wynosi dokładnie {}?
  left: Czy koło jest na lewo od kwadratu?
  right: Czy koło jest na prawo od kwadratu?
  colour: Czy figura ma kolor {}?
  title: Czy tytuł tego plakatu to „{}”?
  name: Czy imię pod tą twarzą to „{}”?
  day: Czy obraz przedstawia krajobraz w dzień?
  night: Czy obraz przedstawia krajobraz w nocy?
  pyramid: Czy budowla na obrazie to piramida?
  bridge: Czy budowla na obrazie to most?
  rectangles: Czy ten obraz składa się z prostokątów?
  circles: Czy ten obraz składa się z kół?
  word: Czy słowo na obrazie to „{}”?
  stop: Czy samochód musi się zatrzymać na tym świetle?
  go: Czy samochód może jechać na tym świetle?
  result: Czy wynik działania na obrazie to {}?
  water: Czy łacińskie słowo na obrazie oznacza „woda”?
  fire: Czy łacińskie słowo na obrazie oznacza „ogień”?
  output: Czy kod w Pythonie na obrazie wypisuje {}?

reader:
  yes: [tak]
  no: [nie]
