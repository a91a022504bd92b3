code: fr
name: French
aliases: [Français, Francais, fra, fre, fra_Latn, fr_FR]
code_page: cp1252

prompt:
  hint: "Indice :"
  question: "Question :"
  options: "Options :"
  answer: "Réponse :"
  select: Veuillez choisir la bonne réponse parmi les options ci-dessus.
  yes_no: Veuillez répondre par oui ou par non.
  instruction_openers: [veuillez, merci de, prière de, "s'il vous plaît", "s'il te plaît", répondez, réponds, répondre]
  yes: [oui]
  no: [non]
  short:
    hint: "Contexte :"
    select: Répondez directement par la lettre de l'une des options proposées.
    yes_no: Répondez à la question par un seul mot ou une seule expression.

sample:
  shapes: {circle: un cercle, square: un carré, triangle: un triangle, star: une étoile, cross: une croix, arrow: une flèche}
  colours: {red: rouge, blue: bleu, green: vert, yellow: jaune}
  which_shape: Quelle forme l'image montre-t-elle ?
  which_colour: Quelle est la couleur de la forme ?
  how_many: Combien de cercles y a-t-il dans l'image ?
  chart_hint: Le graphique montre les résultats de trois mesures.
  tallest: Quelle est la couleur de la barre la plus haute ?
  shortest: Quelle est la couleur de la barre la plus basse ?
  arrow_to: Que désigne la flèche ?
  arrow_from: Qu'y a-t-il au départ de la flèche ?
  exists: Y a-t-il {} dans l'image ?
  count: Y a-t-il exactement {} cercles dans l'image ?
  left: Le cercle est-il à gauche du carré ?
  right: Le cercle est-il à droite du carré ?
  colour: La forme est-elle coloriée en {} ?
  title: Le titre de cette affiche est-il « {} » ?
  name: Le nom écrit sous ce visage est-il « {} » ?
  day: L'image montre-t-elle un paysage de jour ?
  night: L'image montre-t-elle un paysage de nuit ?
  pyramid: L'édifice sur l'image est-il une pyramide ?
  bridge: L'édifice sur l'image est-il un pont ?
  rectangles: Ce tableau est-il composé de rectangles ?
  circles: Ce tableau est-il composé de cercles ?
  word: Le mot dans l'image est-il « {} » ?
  stop: Une voiture doit-elle s'arrêter à ce feu ?
  go: Une voiture peut-elle passer à ce feu ?
  result: Le résultat du calcul dans l'image est-il {} ?
  water: Le mot latin dans l'image signifie-t-il « eau » ?
  fire: Le mot latin dans l'image signifie-t-il « feu » ?
  output: Le code Python dans l'image affiche-t-il {} ?

reader:
  yes: [oui, ouais, affirmative, si]
  no: [non, négative, pas nécessairement, pas forcément]
  yes_alone: [tout à fait, absolument, bien sûr, exactement, effectivement, en effet, certainement]
  no_alone: [aucun, aucune, pas du tout, absolument pas, certainement pas, pas vraiment, je ne pense pas,
    je ne crois pas]
  ambiguous: [non, affirmative, négative, si]
  not: [ne, n', pas, non, ni, jamais, aucun, aucune, rien, sans, nulle part, absent*]
  answer: [réponse, mon choix]
  option: [option, options, choix, proposition, affirmation, énoncé, alternative]
  is: [est, est-ce, serait, sera, soit, être, était, étant, semble, paraît, s'agit, s'agirait,
    ne peut être que, ne peut être qu', été, s'agir]
  right: [correct*, bonne, bon, juste, exact, exacte, vrai, vraie, meilleur*, mieux, approprié*, adapté*,
    adéquat*, convient, plus probable, plus plausible, plus proche, plus pertinente, plus pertinent,
    plus logique, plus précise, plus vraisemblable, plus de sens]
  wrong: [incorrect*, faux, fausse, fausses, mauvais*, erroné*, inexact*, improbable*, peu probable, moins,
    exclu, exclue, exclus, exclues, éliminé, éliminée, éliminés, éliminées, écarté, écartée, écartés,
    écartées, à exclure, à écarter]
  choose: [choisis, choisirais, choisir, choisie, sélectionne, sélectionnée, opte pour, opterais pour,
    penche pour, retiens, retenue, reste, nous laisse, dirais, je pense, je crois, semble que, correspond,
    ne reste que, ne reste qu', ne reste plus que, ne reste donc que, je réponds, répondrais, cocher,
    cocher la case]
  unlike: [plutôt que, plutôt qu', au lieu de, au lieu d', contrairement, par rapport, comparé à, sauf,
    élimine, éliminons, éliminer, écarte, écartons, écarter, exclure, autre, que dans, que celle, que celui,
    première vue, au départ, initialement, pourrait penser, pourrait croire, beaucoup pensent,
    certains pensent, tentant de]
  therefore: [donc, ainsi, par conséquent, en conséquence, c'est pourquoi, dès lors, alors, d'où, conclusion,
    conclure, en résumé, en somme, en définitive, cela signifie, clair que, évident que, en déduit,
    en déduire]
  correction: [je voulais dire,
    attendez, attends, correction, je corrige, je me corrige, rectification, pardon, en fait,
    en réalité, je veux dire, à la réflexion, réflexion faite, en y regardant, en regardant mieux,
    en regardant de plus près, je me suis trompé]
  if: [si, s'il, s'ils, supposons, en supposant, à moins, au cas où, sinon]
  maybe: [peut-être, possiblement, éventuellement, pourrait, pourraient, puisse, possible que, possible qu',
    se peut]
  know: [sais, savoir, saurais, dire, déterminer, identifier, confirmer, vérifier, décider, trancher,
    affirmer, répondre, aider, fournir, sûr, sûre, certain, certitude, chercher, demande]
  refusal: [impossible, incertain, difficile, insuffisant*, pas possible, pas clair, pas assez d',
    pas suffisamment d', j'hésite, j'ignore, aucune idée, aucune de ces, aucune image, pas d'image,
    aurais besoin, "non, je ne peux pas voir l'image"]
  none: [aucune des options, aucune des réponses, aucune des propositions, aucune de ces options,
    aucune de ces réponses, aucun des choix, aucune option, ne figure pas parmi]
  or: [ou, ou bien]
  and: [et, ainsi que]
  but: [mais, cependant, toutefois, pourtant, bien que, bien qu', tandis, alors que, alors qu', en revanche,
    par contre]
  because: [car, parce, puisque, puisqu', étant donné]
  exists: [y a, y en a, y a-t-il, y-a-t-il, y avoir, sont, montre, montrent, représente, contient, comporte,
    figure, apparaît, apparaissent, voit, vois, voyons, voir, aperçoit, aperçois, distingue, observe, trouve,
    trouvent, existe, visible, visibles, présent, présente, présents, présentes, n'y a qu', n'y a que,
    ne vois qu', ne voit qu', ne montre qu']
  picture: [image, images, photo, photographie, scène]
  letter: [lettre, numéro]
  articles: [le, la, les, l', un, une, des, du]
  fillers: [à, a, au, aux, de, d', en, dans, sur, par, pour, avec, comme, que, qu', qui, se, s', ce, c', cet,
    cette, ces, cela, ça, celle, celui, il, elle, ils, elles, on, je, j', nous, vous, me, ma, mon, y, ici,
    peut, peux, doit, devrait, aussi, également, seulement, seul, seule, plus, très, bien, clairement,
    certainement, effectivement, probablement, vraiment, évidemment, final, finale, finalement, définitive,
    fournie, veuillez, bien sûr, en effet, non seulement, sans doute, sans aucun doute, aucun doute,
    s'il vous plaît, c'est-à-dire, c.-à-d., p. ex., J.-C., malheureusement, plutôt, absolument, bel et bien,
    a-t-il, a-t-elle, t-il, t-elle, pu]
  letter_words: [a, y]
  numbers: [zéro, un, deux, trois, quatre, cinq, six, sept, huit, neuf, dix, onze, douze]
  ordinals: [première, deuxième, troisième, quatrième, cinquième]
  endings: [e, es, s, x]
