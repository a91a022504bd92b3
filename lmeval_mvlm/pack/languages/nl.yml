code: nl
name: Dutch
aliases: [Nederlands, nld, dut, nld_Latn, nl_NL]
code_page: cp1252

prompt:
  hint: "Hint:"
  question: "Vraag:"
  options: "Opties:"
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
  yes: [ja]
  no: [nee, neen]
