code: de
name: German
aliases: [Deutsch, deu, ger, deu_Latn, de_DE]
code_page: cp1252

prompt:
  hint: "Hinweis:"
  question: "Frage:"
  options: "Optionen:"
  answer: "Antwort:"
  select: Bitte wähle die richtige Antwort aus den obigen Optionen aus.
  yes_no: Bitte antworte mit Ja oder Nein.
  instruction_openers: [bitte, antworte, antworten, antwortet, antwort, beantworte, beantworten]
  yes: [ja]
  no: [nein]
  short:
    hint: "Kontext:"
    select: Antworte direkt mit dem Buchstaben einer der gegebenen Optionen.
    yes_no: Beantworte die Frage mit einem einzigen Wort oder Ausdruck.

sample:
  shapes: {circle: ein Kreis, square: ein Quadrat, triangle: ein Dreieck, star: ein Stern, cross: ein Kreuz, arrow: ein Pfeil}
  colours: {red: rot, blue: blau, green: grün, yellow: gelb}
  which_shape: Welche Form ist auf dem Bild zu sehen?
  which_colour: Welche Farbe hat die Form?
  how_many: Wie viele Kreise sind auf dem Bild?
  chart_hint: Das Diagramm zeigt die Ergebnisse von drei Messungen.
  tallest: Welche Farbe hat der höchste Balken?
  shortest: Welche Farbe hat der niedrigste Balken?
  arrow_to: Was befindet sich an der Spitze des Pfeils?
  arrow_from: Was befindet sich am Anfang des Pfeils?
  exists: Ist {} auf dem Bild zu sehen?
  count: Sind genau {} Kreise auf dem Bild?
  left: Befindet sich der Kreis links vom Quadrat?
  right: Befindet sich der Kreis rechts vom Quadrat?
  colour: Ist die Form {}?
  title: Lautet der Titel dieses Plakats „{}“?
  name: Lautet der Name unter diesem Gesicht „{}“?
  day: Zeigt das Bild eine Landschaft bei Tag?
  night: Zeigt das Bild eine Landschaft bei Nacht?
  pyramid: Ist das Bauwerk auf dem Bild eine Pyramide?
  bridge: Ist das Bauwerk auf dem Bild eine Brücke?
  rectangles: Besteht dieses Gemälde aus Rechtecken?
  circles: Besteht dieses Gemälde aus Kreisen?
  word: Lautet das Wort auf dem Bild „{}“?
  stop: Muss ein Auto an dieser Ampel anhalten?
  go: Darf ein Auto an dieser Ampel weiterfahren?
  result: Ist das Ergebnis der Rechnung auf dem Bild {}?
  water: Bedeutet das lateinische Wort auf dem Bild „Wasser“?
  fire: Bedeutet das lateinische Wort auf dem Bild „Feuer“?
  output: Gibt der Python-Code auf dem Bild {} aus?

reader:
  yes: [ja, jawohl, jep, doch]
  no: [nein, nee, nö, nicht unbedingt]
  yes_alone: [genau, natürlich, absolut, selbstverständlich, sicher, klar, definitiv, auf jeden fall,
    in der tat, so ist es, ich denke schon, ich glaube schon]
  no_alone: [keiner, keine, keins, keineswegs, überhaupt nicht, natürlich nicht, leider nicht,
    auf keinen fall, ich denke nicht, ich glaube nicht, kein, ganz bestimmt nicht]
  ambiguous: [ja, doch]
  not: [nicht, nichts, kein, keine, keinen, keinem, keiner, keines, keins, keinerlei, keinesfalls, weder, nie,
    niemals, niemand, niemanden, nirgends, nirgendwo, ohne, fehlt, fehlen, aber nicht, dagegen nicht,
    hingegen nicht]
  answer: [antwort, lösung, endantwort, meine wahl]
  option: [option, optionen, antwortmöglichkeit*, antwortoption*, möglichkeit, auswahl, wahl, alternative,
    aussage, variante]
  is: [ist, lautet, wäre, sei, sein, war, lauten, scheint, heißt, handelt, wurde]
  right: [richtig*, korrekt*, zutreffend*, passend*, treffend*, wahr, stimmt, passt, trifft zu, zutrifft,
    beste, besten, bester, bestes, ehesten, wahrscheinlichst*, plausibelst*, geeignetst*, sinnvollst*,
    nächstliegend*, naheliegendst*, am nächsten, genauest*, wahrscheinlicher, besser, meisten sinn,
    wahrscheinlichere*, am wahrscheinlichen, höhere wahrscheinlichkeit]
  wrong: [falsch*, inkorrekt*, unzutreffend*, unwahrscheinlich*, unpassend*, ausgeschlossen, auszuschließen,
    scheidet, scheiden, entfällt, entfallen, fällt weg, weniger, wenigsten, nein]
  choose: [wähle, wählen, gewählt*, entscheide mich für, entscheide ich mich für, tippe auf, tippe ich auf,
    tendiere zu, ich nehme, nehme ich, bleibt, verbleibt, würde sagen, würde ich sagen, ich denke, ich glaube,
    ich vermute, entspricht, ich antworte, antworte ich]
  unlike: [statt, anstatt, anstelle, außer, im gegensatz zu, im gegensatz zum, im gegensatz zur,
    im vergleich zu, im vergleich zum, im vergleich zur, anders als, als bei, als in, als die, als der,
    als das, schließe, zweitbeste, ersten blick, zunächst, anfangs, könnte meinen, könnte man meinen,
    könnte denken, könnte man denken, viele denken, viele glauben, wahrscheinlicher als,
    wahrscheinlicher ist als, besser als, eher als, als dass, als ", als „, ist als, als option, als zu,
    als für]
  therefore: [daher, deshalb, deswegen, also, somit, folglich, demnach, demzufolge, darum, damit, fazit,
    schlussfolgerung, zusammenfassend, insgesamt, letztlich, aus diesem grund, daraus folgt, das bedeutet,
    zeigt sich, wird deutlich, ergibt sich]
  correction: [moment, warte, halt, korrektur, ich korrigiere, eigentlich, ich meinte, bei genauerem hinsehen,
    bei näherem hinsehen, bei genauerer betrachtung, bei näherer betrachtung, auf den zweiten blick,
    mein fehler, entschuldigung, verzeihung]
  if: [wenn, falls, ob, sofern, angenommen, andernfalls, sonst, hätte]
  maybe: [vielleicht, möglicherweise, eventuell, könnte, könnten, ist möglich]
  know: [weiß ich, ich weiß, wissen, sagen, bestimmen, feststellen, festzustellen, feststellbar, beurteilen,
    beantworten, identifizieren, bestätigen, entscheiden, ermitteln, herauszufinden, prüfen, überprüfen,
    sicher, helfen, gefragt]
  refusal: [unklar, unmöglich, unsicher, schwer zu, schwierig, nicht möglich, nicht genug informationen,
    nicht genügend informationen, keine ahnung, keine davon, kein bild, bräuchte, benötige,
    "nein, ich kann das bild nicht sehen"]
  none: [keine der optionen, keine der antworten, keine der antwortmöglichkeiten, keine der genannten,
    keine der angegebenen, keine der gegebenen, keine dieser optionen, nicht aufgeführt]
  or: [oder, bzw.]
  and: [und, sowie, als auch]
  but: [aber, sondern, obwohl, während, wohingegen, hingegen, dagegen, andererseits]
  because: [weil, denn, da]
  exists: [gibt, sind, zeigt, zeigen, sehen, sehe, sieht, sichtbar, erkennen, erkenne, erkennt, erkennbar,
    befindet, befinden, vorhanden, abgebildet, dargestellt, enthält, entdecken, finden, steht, stehen, liegt,
    liegen, sitzt, hat, dabei]
  picture: [bild, bildes, bilde, foto, fotos, abbildung, aufnahme, szene]
  letter: [buchstabe, buchstaben, nummer]
  articles: [der, die, das, den, dem, des, ein, eine, einen, einem, einer, eines]
  fillers: [in, im, auf, an, am, zu, zum, zur, von, vom, mit, für, um, bei, als, es, sich, ich, wir, man, sie,
    er, mir, dies, diese, dieser, dieses, diesem, diesen, meine, dass, hier, dort, kann, können, lässt, muss,
    müsste, sollte, dürfte, würde, wird, auch, noch, nur, dann, nun, doch, jedoch, allerdings, ja, gar, wohl,
    leider, eindeutig, klar, deutlich, definitiv, tatsächlich, wahrscheinlich, vermutlich, offensichtlich,
    sehr, endgültig*, finale, einzig, einzige, übrig, sowohl, entweder, bitte, nicht nur, kein zweifel,
    ohne zweifel, z. B., d. h., u. a., v. a., i. d. R., natürlich, eher, absolut, zweifellos, konnte,
    tatsächliche*]
  numbers: [null, eins, zwei, drei, vier, fünf, sechs, sieben, acht, neun, zehn, elf, zwölf]
  ordinals: [erste, zweite, dritte, vierte, fünfte]
  endings: [e, en, er, es, em, s]
