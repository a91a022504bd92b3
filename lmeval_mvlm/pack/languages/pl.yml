code: pl
name: Polish
aliases: [Polski, pol, pol_Latn, pl_PL]
code_page: cp1250

prompt:
  hint: "Wskazówka:"
  question: "Pytanie:"
  options: "Opcje:"
  answer: "Odpowiedź:"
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
  yes: [tak, owszem]
  no: [nie]
  yes_alone: [oczywiście, zgadza się, jasne, dokładnie, z pewnością, myślę że tak]
  no_alone: [brak, wcale nie, niestety nie, raczej nie]
  ambiguous: [tak, nie]
  not: [nie, ani, nigdy, żaden, żadna, żadne, żadnego, żadnej, żadnych, nic, nikt, nikogo, bez, brak, brakuje]
  answer: [odpowiedź, odpowiedzią, mój wybór, rozwiązanie]
  option: [opcj*, wariant*, wybór, wyborem, możliwość, stwierdzenie]
  is: [jest, to, brzmi, będzie, byłaby, byłby, był, była, było, być, wydaje się, wynosi]
  right: [poprawn*, prawidłow*, właściw*, prawdziw*, prawda, najlepsz*, najlepiej, trafn*, pasuje,
    najbardziej prawdopodobna, najbardziej prawdopodobne, najbardziej prawdopodobny,
    najbardziej prawdopodobnym, najbardziej prawdopodobną, bardziej prawdopodobna, bardziej prawdopodobne,
    bardziej prawdopodobny, bardziej prawdopodobnym, bardziej prawdopodobną, najbliższ*]
  wrong: [niepoprawn*, nieprawidłow*, błędn*, fałsz*, nieprawd*, niewłaściw*, odpada, odpadają, wykluczon*,
    mniej, najmniej, mało prawdopodobna]
  choose: [wybieram, wybrałbym, wybrałabym, wybrać, wybrana, stawiam na, pozostaje, zostaje, powiedziałbym,
    myślę, sądzę, uważam, odpowiada]
  unlike: [niż, zamiast, w przeciwieństwie do, w odróżnieniu od, w porównaniu, oprócz, odrzucam, wykluczam,
    pierwszy rzut oka, początkowo]
  therefore: [więc, zatem, dlatego, stąd, tak więc, wobec tego, w związku z tym, wniosek, podsumowując,
    oznacza to]
  correction: [miałem na myśli, chwila, chwileczkę, czekaj, zaraz, poprawka, właściwie, po namyśle,
    przepraszam]
  if: [jeśli, jeżeli, gdyby, czy, zakładając, chyba że]
  maybe: [może, być może, możliwe że, mogłaby, mógłby]
  know: [wiem, wiadomo, wiedzieć, powiedzieć, stwierdzić, określić, ustalić, ocenić, potwierdzić, sprawdzić,
    rozpoznać, zidentyfikować, odpowiedzieć, pomóc, pewien, pewna, pewny, pewności, rozumiem]
  refusal: [niejasne, niemożliwe, trudno, niewystarczając*, za mało informacji, wystarczających informacji,
    nie mam pojęcia, brak obrazu]
  none: [żadna z opcji, żadna z odpowiedzi, żadna z podanych, żadna z powyższych, żadne z powyższych]
  or: [lub, albo, bądź]
  and: [i, oraz]
  but: [ale, lecz, jednak, chociaż, choć, natomiast, podczas gdy]
  because: [bo, ponieważ, gdyż, skoro, dlatego że]
  exists: [ma, są, widać, widzę, widzimy, widoczn*, znajduje, znajdują, przedstawia, pokazuje, zawiera,
    występuje, istnieje, obecn*]
  picture: [obraz*, zdjęci*, ilustracj*, rysun*, scena]
  letter: [litera, literą, numer]
  fillers: [w, we, na, z, ze, do, od, o, po, dla, przez, się, że, ten, ta, tym, tej, tego, tu, tutaj, ja, mi,
    moja, moim zdaniem, można, mogę, musi, też, także, również, tylko, bardzo, bardziej, najbardziej,
    wyraźnie, prawdopodobnie, niestety, ostateczna, jakiś, jakaś, nie tylko, bez wątpienia,
    nie ma wątpliwości]
  letter_words: [a, i, o, w, z]
  numbers: [zero, jeden, dwa, trzy, cztery, pięć, sześć, siedem, osiem, dziewięć, dziesięć]
  ordinals: [pierwsza, druga, trzecia, czwarta, piąta]
  endings: [a, e, i, o, u, y, em, om, ów, ami, ach, ego, ej, ym, ych, ie]
