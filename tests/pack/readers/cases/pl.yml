# Model-written replies, under the reading that each one must get.
- options: [kot, pies, królik, koń]
  B:
    - "Poprawna odpowiedź to B."
    - "Odpowiedź: B"
    - "Prawidłową odpowiedzią jest B."
    - "Wybieram opcję B."
    - "Nie A, lecz B."
    - "Na obrazie jest pies."
    - "Odpowiedź to A. Chwila, to B."
    - "Opcja A jest błędna. Opcja B jest poprawna."
    - "To nie kot, lecz pies."
  unread:
    - "Odpowiedź to nie A."
    - "Nie wiem."
    - "A lub B."
    - "A może to wilk?"
    - "Żadna z opcji nie jest poprawna."
- question: Czy na obrazie jest pies?
  "yes":
    - "Tak, jest pies."
    - "Odpowiedź brzmi: tak."
    - "Na obrazie jest pies."
  "no":
    - "Nie, nie ma psa."
    - "Odpowiedź to nie."
    - "Pies nie jest widoczny."
    - "Nie ma."
  unread:
    - "Nie wiem."
    - "Tak czy nie?"
    - "Nie jestem pewien."
    - "Tak naprawdę trudno powiedzieć."
- question: "Czy na obrazie jest pies?"
  "no":
    - "Tak. Przepraszam, nie."
    - "Na obrazie nie ma psa."
- question: "Czy na obrazie jest pies?"
  unread:
    - "Na obrazie nie ma kota."
