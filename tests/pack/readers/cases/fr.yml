# Model-written replies, under the reading that each one must get.
- options: [un chat, un chien, un lapin, un cheval]
  A:
    - "Réponse A"
    - "La réponse est A car il a des moustaches."
    - "Il y a un chat."
    - "C'est la A."
  B:
    - "Réponse : B"
    - "Réponse\u202f: B"
    - "Reponse: B"
    - "**Bonne réponse :** B. un chien"
    - "La bonne réponse est la réponse B."
    - "La réponse correcte est l'option B."
    - "La réponse est « B »."
    - "C'est la réponse B."
    - "Il s'agit de l'option B."
    - "L'option B est la bonne."
    - "B est la bonne réponse."
    - "L'option qui correspond le mieux à l'image est la B."
    - "Je choisis B."
    - "Je dirais B."
    - "J'opte pour la B."
    - "Je pense que c'est B."
    - "Ce n'est pas A, c'est B."
    - "La réponse n'est pas A mais B."
    - "La réponse est B. S'il avait des sabots, la réponse serait D."
    - "La réponse est A. Attendez, il aboie. C'est donc B."
    - "La réponse A est fausse. La réponse B est correcte. La réponse C n'est pas correcte."
    - "On peut éliminer A, C et D. Il ne reste que B."
    - "D'après l'image, c'est un chien."
    - "A mon avis, il s'agit d'un chien."
    - "C’est un chien, pas un chat."
    - "Ce n'est pas un chat, mais un chien."
    - "Ce ne peut être qu'un chien."
    - "L'animal aboie. Un chat miaulerait. Il s'agit donc d'un chien."
    - "Examinons les options :\n\n- **A. un chat** : Faux.\n- **B. un chien** : Vrai, il aboie.\n- **C. un lapin** : Faux."
    - "Je ne peux pas en être certain, mais la réponse la plus probable est B."
    - "The correct answer is B. un chien."
    - '{"réponse": "B"}'
  unread:
    - "A ou B"
    - "Soit A, soit B."
    - "Les réponses A et B sont correctes."
    - "La réponse n'est pas B."
    - "B n'est pas la bonne réponse."
    - "Ce n'est pas un chien."
    - "Je ne sais pas."
    - "C'est un loup."
    - "D'accord."
    - "A première vue, c'est un loup."
    - "Aucune des réponses n'est correcte."
    - "Il a vécu en 50 av. J.-C."
    - "Veuillez choisir la bonne réponse parmi les options ci-dessus."
    - "Pour répondre, examinons chaque option :\n\nA. un chat : les chats ont des moustaches et sont plus petits que les"
- options: [l'été, l'hiver, vert, bleu]
  A: ["En été.", "C'est l'ete."]
  C: ["La voiture est verte."]
- question: Y a-t-il un chien sur l'image ? Veuillez répondre par oui ou par non.
  "yes":
    - "Oui !"
    - "Oui il y a un chien"
    - "Oui, mais pas de chat."
    - "Je pense que oui."
    - "Il semble que oui."
    - "Bien sûr que oui."
    - "Réponse : **Oui**"
    - "D'après l'image, oui."
    - "On voit un chien sur le canapé."
    - "L'image montre un chien non attaché."
    - "Un chien est visible à gauche."
    - "Il n'y a qu'un chien sur l'image."
    - "Yes"
  "no":
    - "Non il n'y en a pas"
    - "Non, il n'y en a pas."
    - "Je crois que non."
    - "La réponse est donc non."
    - "Il n'y a pas de chien sur l'image."
    - "Il n’y en a pas."
    - "Je ne vois aucun chien."
    - "Aucun chien n'est visible."
    - "L'image ne montre pas de chien."
    - "Pas de chien."
    - "C'est un chat, donc non."
    - "No."
  unread:
    - "Oui ou non ?"
    - "Oui et non."
    - "Ni oui ni non."
    - "Veuillez répondre par oui ou par non."
    - "Je ne suis pas sûr."
    - "Je ne peux pas voir l'image."
    - "Il est impossible de dire s'il y a un chien."
    - "Il y a peut-être un chien."
    - "Y a-t-il un chien sur l'image ?"
- question: Y a-t-il une personne dans l'image ?
  "yes": ["Il y a une personne dans l'image."]
  "no": ["Il n'y a personne dans l'image."]
- options: [Évaporation, Condensation, Précipitations, Ruissellement]
  B:
    - "Le schéma montre le cycle de l'eau. À l'étape 2, des nuages se forment. Ce processus s'appelle la **condensation** (B).\n\nLes autres options :\n- Évaporation (A) : au-dessus de la mer.\n- Précipitations (C) : la pluie."
    - "À l'étape 2, des nuages se forment, ce qui correspond à l'option B. L'option A décrit l'étape 1 et l'option C l'étape 3."
    - "L'option B décrit le mieux le processus. L'option A concerne l'étape 1."
    - "Parmi les options proposées, seule la B est plausible."
    - "Compte tenu de ces éléments, l'option B (condensation) est la réponse la plus probable."
    - "La bonne réponse est B.\n\nPourquoi les autres réponses sont fausses :\n\nRéponse A : l'évaporation a lieu avant.\nRéponse C : les précipitations viennent après."
    - "La réponse à cette question est B."
    - "Si l'air se refroidit, il y a condensation."
    - "À première vue, c'est A, mais des nuages se forment, donc c'est B."
    - "L'affirmation qui n'est pas correcte est la B."
    - "Bien que A puisse sembler correcte, B est la plus appropriée."
    - "Il faut choisir la réponse B."
    - "La réponse attendue est b."
  unread:
    - "Je suis désolé, je ne peux pas voir le schéma. Pouvez-vous le décrire ?"
    - "Sans plus d'informations, on ne peut pas savoir si c'est A ou B."
- question: Ce film est-il réalisé par Agnès Varda ? Veuillez répondre par oui ou par non.
  "yes":
    - "Ce film est réalisé par Agnès Varda."
    - "L'affiche est celle de « Sans toit ni loi ».\n\n**Réponse :** Oui"
  "no":
    - "Ce film n'est pas réalisé par Agnès Varda."
    - "L'affiche est celle d'un film de Truffaut. Par conséquent, la réponse est « non »."
    - "Malheureusement non."
  unread: ["Je ne peux pas identifier les personnes sur les images."]
- options: ["Les lapins augmenteront", "Les lapins diminueront", "L'herbe mourra", "Rien ne changera"]
  B:
    - "La réponse est A. Attendez, non, c'est plutôt B."
- options: ["Égypte", "Guinée", "Guinée équatoriale", "Mali"]
  D:
    - "Le pays indiqué est le Mali, voisin de la Guinée."
- question: "Ce film a-t-il été réalisé par Ridley Scott ?"
  "yes":
    - "Ce film a été réalisé par Ridley Scott."
    - "Tout à fait."
- options: ["producteur", "consommateur primaire", "consommateur secondaire", "décomposeur"]
  C:
    - "La grenouille est un consommateur secondaire car elle mange des consommateurs primaires."
  B:
    - "La deuxième option est la bonne."
    - "La réponse est A. Non, c'est B."
  unread:
    - "S'il s'agit de l'herbe, la réponse est A. S'il s'agit de la grenouille, C."
- question: "Y a-t-il une table à manger dans l'image ?"
  "yes":
    - "Exact."
    - "Bien sûr."
    - "Si, il y en a une."
  "no":
    - "Faux."
    - "Pas du tout."
    - "Il n'y a pas de table dans l'image."
  unread:
    - "Une table à manger est un meuble destiné aux repas."
- question: "Cette œuvre a-t-elle été créée par Claude Monet ?"
  "yes":
    - "Cette œuvre a été créée par Claude Monet."
    - "Cette oeuvre a bien été créée par Claude Monet."
  "no":
    - "L'affirmation est fausse."
- options: ["évaporation", "condensation", "précipitations", "ruissellement"]
  B:
    - "On pourrait penser que la réponse est A. Cependant, B est plus précise."
    - "L'image est floue et je ne suis pas sûr, mais il semble s'agir de la condensation."
  C:
    - "La réponse est C. Beaucoup pensent que la réponse est B, mais c'est faux."
- options: ["magmatique", "sédimentaire", "métamorphique"]
  B:
    - "Je réponds B."
  A:
    - "Il faut cocher la case A."
- question: "Y a-t-il un chien dans l'image ?"
  "no":
    - "Oui. En fait non, c'est un chat."
- options: [un chat, un chien]
  A:
    - "Le plus probable est l'option A : un chat. C"
- question: Y a-t-il une personne dans l'image ?
  unread:
    - "Y a-t-il une personne dans l'ima"
- options: ["Vrai, Vrai", "Faux, Faux", "Vrai, Faux", "Faux, Vrai"]
  D:
    - "D: Faux, Vrai\n\nEn fait, l'énoncé 1 est faux car le groupe n'est pas abélien. Énoncé 2 est vrai."
    - "D: Faux, Vrai\n\nEn fait, le deuxième énoncé est vrai."
  B:
    - "D: Faux, Vrai\n\nEn fait, la réponse est B."
- question: "Y a-t-il une personne dans l'image ? Veuillez répondre par oui ou par non."
  "yes":
    - "Il y a une personne"
  unread:
    - "Y a-t-il une personne"
    - "Est-ce qu'il y a une personne"
