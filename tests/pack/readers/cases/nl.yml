# Model-written replies, under the reading that each one must get.
- options: [een kat, een hond, een konijn, een paard]
  B:
    - "Het juiste antwoord is B."
    - "Antwoord: B"
    - "B is het juiste antwoord."
    - "Ik kies voor optie B."
    - "Niet A, maar B."
    - "Op de afbeelding staat een hond."
    - "Het antwoord is A. Wacht, het is B."
    - "Optie A is onjuist. Optie B is juist."
    - "Het is geen kat maar een hond."
  unread:
    - "Het antwoord is niet A."
    - "Ik weet het niet."
    - "A of B."
    - "Het bevat vitamine D."
    - "Geen van de opties is juist."
- question: Is er een hond op de afbeelding?
  "yes":
    - "Ja, er is een hond."
    - "Het antwoord is ja."
    - "Er ligt een hond op de bank."
  "no":
    - "Nee, er is geen hond."
    - "Het antwoord is nee."
    - "Er is geen hond op de afbeelding."
    - "Ik zie geen hond."
  unread:
    - "Ik weet het niet."
    - "Ja of nee?"
    - "Is er een hond"
    - "Is er een hond op de afbeelding"
    - "Neem de tijd."
    - "Misschien is er een hond."
