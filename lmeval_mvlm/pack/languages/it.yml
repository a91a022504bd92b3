code: it
name: Italian
aliases: [Italiano, ita, ita_Latn, it_IT]
code_page: cp1252

prompt:
  hint: "Suggerimento:"
  question: "Domanda:"
  options: "Opzioni:"
  answer: "Risposta:"
  select: Per favore, seleziona la risposta corretta tra le opzioni precedenti.
  yes_no: Per favore, rispondi sì o no.
  instruction_openers: [per favore, per piacere, per cortesia, si prega, ti prego, vi prego, rispondi, risponda, rispondete, rispondere]
  yes: [sì, si, sí]
  no: [no]
  short:
    hint: "Contesto:"
    select: Rispondi direttamente con la lettera di una delle opzioni date.
    yes_no: Rispondi alla domanda con una sola parola o espressione.

sample:
  shapes: {circle: un cerchio, square: un quadrato, triangle: un triangolo, star: una stella, cross: una croce, arrow: una freccia}
  colours: {red: rosso, blue: blu, green: verde, yellow: giallo}
  which_shape: Quale figura mostra l'immagine?
  which_colour: Di che colore è la figura?
  how_many: Quanti cerchi ci sono nell'immagine?
  chart_hint: Il grafico mostra i risultati di tre misurazioni.
  tallest: Di che colore è la barra più alta?
  shortest: Di che colore è la barra più bassa?
  arrow_to: Che cosa indica la freccia?
  arrow_from: Che cosa c'è all'inizio della freccia?
  exists: C'è {} nell'immagine?
  count: Ci sono esattamente {} cerchi nell'immagine?
  left: Il cerchio è a sinistra del quadrato?
  right: Il cerchio è a destra del quadrato?
  colour: La figura è di colore {}?
  title: Il titolo di questo manifesto è «{}»?
  name: Il nome sotto questo volto è «{}»?
  day: L'immagine mostra un paesaggio di giorno?
  night: L'immagine mostra un paesaggio di notte?
  pyramid: La costruzione nell'immagine è una piramide?
  bridge: La costruzione nell'immagine è un ponte?
  rectangles: Questo dipinto è composto da rettangoli?
  circles: Questo dipinto è composto da cerchi?
  word: La parola nell'immagine è «{}»?
  stop: Un'auto deve fermarsi a questo semaforo?
  go: Un'auto può proseguire a questo semaforo?
  result: Il risultato del calcolo nell'immagine è {}?
  water: La parola latina nell'immagine significa «acqua»?
  fire: La parola latina nell'immagine significa «fuoco»?
  output: Il codice Python nell'immagine stampa {}?

reader:
  yes: [sì, si, sí, affermativa]
  no: [no, negativa, non necessariamente]
  yes_alone: [certo, certamente, assolutamente, esattamente, ovviamente, proprio così, senz'altro,
    sicuramente]
  no_alone: [nessuno, nessuna, per niente, niente affatto, non credo, non penso, non]
  ambiguous: [si, affermativa, negativa]
  not: [non, né, mai, nessun, nessun', nessuna, nessuno, niente, nulla, neanche, nemmeno, neppure, senza,
    assente, assenti, manca, mancano, però non]
  answer: [risposta, mia scelta]
  option: [opzione, opzioni, scelta, alternativa, affermazione]
  is: [è, é, e', sarebbe, sarà, sia, essere, era, sembra, pare, risulta, si tratta, trattarsi]
  right: [corrett*, giusta, giusto, esatta, esatto, vera, vero, migliore, miglior, meglio, appropriat*,
    adatta, adatto, adeguat*, più probabile, più plausibile, più vicina, più vicino, più accurata,
    più precisa, più logica, più ragionevole, più indicata, più coerente, più pertinente, più senso]
  wrong: [sbagliat*, errat*, scorrett*, incorrett*, inesatt*, falsa, falso, false, falsi, improbabil*,
    poco probabile, meno, esclusa, escluso, escluse, esclusi, da escludere, scartat*, da scartare, eliminat*]
  choose: [scelgo, sceglierei, scegliamo, scegliere, seleziono, selezionata, opto per, opterei per,
    propendo per, resta, rimane, ci lascia, direi, penso, credo, ritengo, corrisponde, rispondo, risponderei]
  unlike: [invece di, invece che, anziché, piuttosto che, a differenza, rispetto, tranne, eccetto, escludo,
    escludiamo, escludere, escludendo, scarto, scartiamo, altra, che in, che nel, che nella, di quella,
    di quello, prima vista, all'inizio, inizialmente, potrebbe pensare, potrebbe credere, molti pensano,
    molti credono]
  therefore: [quindi, dunque, pertanto, perciò, per cui, di conseguenza, allora, così, conclusione,
    concludere, in sintesi, in definitiva, riassumendo, questo significa, ne consegue, chiaro che,
    evidente che, si deduce]
  correction: [intendevo,
    aspetta, aspetti, un attimo, un momento, anzi, correzione, mi correggo, rettifico, scusa,
    in realtà, volevo dire, ripensandoci, a ben vedere, guardando meglio, osservando meglio, ho sbagliato,
    mi sono sbagliato]
  if: [se, qualora, supponendo, supponiamo, a meno che, nel caso in cui, altrimenti]
  maybe: [forse, magari, possibilmente, potrebbe, potrebbero, può darsi, possa, possibile che]
  know: [so, saprei, sapere, saperlo, dire, dirlo, determinar*, stabilir*, identificar*, confermar*,
    verificar*, decidere, affermar*, rispondere, aiutar*, fornire, capire, sicuro, sicura, certezza, cercare,
    chiede]
  refusal: [impossibile, incerto, difficile, insufficient*, non è possibile, non è chiaro,
    abbastanza informazioni, informazioni sufficienti, non ho idea, nessuna di queste, nessuna immagine,
    avrei bisogno, "no, non posso vedere l'immagine"]
  none: [nessuna delle opzioni, nessuna delle risposte, nessuna delle precedenti, nessuna delle alternative,
    nessuna di queste opzioni, nessuna opzione, non è tra le]
  or: [o, oppure, od]
  and: [e, ed]
  but: [ma, però, tuttavia, bensì, sebbene, anche se, mentre, al contrario, d'altra parte]
  because: [perché, poiché, siccome, dato che, visto che, dal momento che, in quanto]
  exists: [c'è, c'é, c'e, ci sono, ci sia, ci siano, ce n'è, ce ne sono, vi è, vi sono, esserci, sono, mostra,
    mostrano, raffigura*, rappresenta, contiene, include, appare, appaiono, compare, compaiono, vede, vedono,
    vedo, vediamo, vedere, nota, notano, osserva, scorge, trova, trovano, esiste, ha, visibile, visibili,
    presente, presenti]
  picture: [immagine, immagini, foto, fotografia, scena]
  letter: [lettera, numero]
  articles: [il, lo, la, i, gli, le, l', un, uno, una, un']
  fillers: [a, ad, al, allo, alla, all', ai, alle, di, d', del, dello, della, dell', dei, degli, delle, da,
    dal, dalla, dall', in, nel, nello, nella, nell', nei, su, sul, sulla, sull', con, per, come, che, si, ci,
    ne, mi, io, mia, questa, questo, quest', quella, quello, qui, alcun, alcuna, alcuno, qualche, può, posso,
    possiamo, riesco, deve, dovrebbe, anche, solo, soltanto, unica, più, molto, proprio, invece, chiaramente,
    certamente, certo, sicuramente, effettivamente, probabilmente, davvero, finale, definitiva, fornita,
    per favore, non solo, senza dubbio, non c'è dubbio, nessun dubbio, ad es., a.C., d.C., purtroppo,
    ovviamente, infatti, piuttosto, assolutamente, senz'altro, riuscito]
  letter_words: [a, e, i, o]
  numbers: [zero, uno, due, tre, quattro, cinque, sei, sette, otto, nove, dieci, undici, dodici]
  ordinals: [prima, seconda, terza, quarta, quinta]
  endings: [o, a, e, i]
