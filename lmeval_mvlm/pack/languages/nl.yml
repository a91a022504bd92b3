code: nl
name: Dutch
aliases: [Nederlands, nld, dut, nld_Latn, nl_NL]
code_page: cp1252

prompt:
  hint: "Hint:"
  question: "Vraag:"
  options: "Opties:"
  answer: "Antwoord:"
  select: Kies het juiste antwoord uit de bovenstaande opties.
  yes_no: Antwoord met ja of nee.
  instruction_openers: [antwoord, beantwoord, gelieve, graag, alstublieft, alsjeblieft]
  yes: [ja]
  no: [nee, neen]
  short:
    hint: "Context:"
    select: Antwoord direct met de letter van een van de gegeven opties.
    yes_no: Beantwoord de vraag met één woord of woordgroep.

sample:
  shapes: {circle: een cirkel, square: een vierkant, triangle: een driehoek, star: een ster, cross: een kruis, arrow: een pijl}
  colours: {red: rood, blue: blauw, green: groen, yellow: geel}
  which_shape: Welke vorm staat op de afbeelding?
  which_colour: Welke kleur heeft de vorm?
  how_many: Hoeveel cirkels staan er op de afbeelding?
  chart_hint: De grafiek toont de resultaten van drie metingen.
  tallest: Welke kleur heeft de hoogste staaf?
  shortest: Welke kleur heeft de laagste staaf?
  arrow_to: Waar wijst de pijl naar?
  arrow_from: Wat staat er aan het begin van de pijl?
  exists: Staat er {} op de afbeelding?
  count: Staan er precies {} cirkels op de afbeelding?
  left: Staat de cirkel links van het vierkant?
  right: Staat de cirkel rechts van het vierkant?
  colour: Is de vorm {}?
  title: Is de titel van deze poster “{}”?
  name: Is de naam onder dit gezicht “{}”?
  day: Toont de afbeelding een landschap overdag?
  night: Toont de afbeelding een landschap bij nacht?
  pyramid: Is het bouwwerk op de afbeelding een piramide?
  bridge: Is het bouwwerk op de afbeelding een brug?
  rectangles: Bestaat dit schilderij uit rechthoeken?
  circles: Bestaat dit schilderij uit cirkels?
  word: Is het woord op de afbeelding “{}”?
  stop: Moet een auto bij dit verkeerslicht stoppen?
  go: Mag een auto bij dit verkeerslicht doorrijden?
  result: Is de uitkomst van de som op de afbeelding {}?
  water: Betekent het Latijnse woord op de afbeelding “water”?
  fire: Betekent het Latijnse woord op de afbeelding “vuur”?
  output: Drukt de Python-code op de afbeelding {} af?

reader:
  yes: [ja, jawel, jazeker]
  no: [nee, neen, ne]
  yes_alone: [zeker, natuurlijk, inderdaad, absoluut, precies, ik denk het wel]
  no_alone: [geen, niemand, helemaal niet, zeker niet, ik denk het niet]
  ambiguous: [ne]
  not: [niet, geen, nooit, noch, niets, niemand, nergens, zonder, ontbreekt, ontbreken]
  answer: [antwoord, oplossing, eindantwoord, mijn keuze]
  option: [optie, opties, keuze, mogelijkheid, alternatief, stelling, bewering]
  is: [is, was, luidt, lijkt, blijft, wordt, gaat om, betreft, zou zijn, moet zijn]
  right: [juist, juiste, correct, correcte, goed, goede, waar, klopt, past, best, beste, meest waarschijnlijk,
    meest waarschijnlijke, waarschijnlijkst*, waarschijnlijker, meest logische, meest geschikte,
    meest passende, aannemelijk*, beter]
  wrong: [onjuist*, fout, foute, verkeerd*, incorrect*, onwaar, onwaarschijnlijk*, uitgesloten, valt af,
    vallen af, minder, minst]
  choose: [kies, kiezen, gekozen, ga voor, ga ik voor, zou zeggen, ik denk, ik geloof, komt overeen]
  unlike: [in plaats van, in tegenstelling tot, vergeleken met, behalve, waarschijnlijker dan,
    waarschijnlijker is dan, beter dan, eerder dan, eerste gezicht, aanvankelijk]
  therefore: [dus, daarom, derhalve, bijgevolg, conclusie, kortom, samengevat, dit betekent, dat betekent,
    daaruit volgt]
  correction: [ik bedoelde, wacht, correctie, eigenlijk, ik bedoel, bij nader inzien, sorry]
  if: [als, indien, tenzij, stel dat, anders]
  maybe: [misschien, wellicht, mogelijk, zou kunnen]
  know: [weet, weten, zeggen, bepalen, vaststellen, beoordelen, beantwoorden, identificeren, bevestigen,
    controleren, testen, zeker, helpen]
  refusal: [onduidelijk, onmogelijk, onzeker, moeilijk te, niet mogelijk, onvoldoende, niet genoeg informatie,
    geen idee, geen afbeelding]
  none: [geen van de opties, geen van de antwoorden, geen van deze opties, geen van beide,
    geen van bovenstaande]
  or: [of]
  and: [en, evenals]
  but: [maar, hoewel, terwijl, daarentegen]
  because: [omdat, want, aangezien, doordat]
  exists: [er is, is er, er zijn, zijn er, zijn, staat, staan, zit, zitten, ligt, liggen, toont, zien, zie,
    ziet, zichtbaar, aanwezig, bevat, bevindt, bevinden, afgebeeld, heeft]
  picture: [afbeelding, foto, beeld, plaatje, scène]
  letter: [letter, nummer]
  articles: [de, het, een, één]
  fillers: [in, op, aan, van, voor, met, te, bij, om, er, dit, dat, deze, die, hier, daar, ik, we, je, u,
    mijn, zich, kan, kunnen, moet, zou, zal, ook, nog, alleen, dan, nu, wel, echter, duidelijk,
    waarschijnlijk, helaas, heel, zeer, meest, niet alleen, geen twijfel, zonder twijfel, d.w.z., o.a.]
  numbers: [nul, één, twee, drie, vier, vijf, zes, zeven, acht, negen, tien, elf, twaalf]
  ordinals: [eerste, tweede, derde, vierde, vijfde]
  endings: [e, en, s]
