code: es
name: Spanish
aliases: [Español, Espanol, spa, spa_Latn, es_ES]
code_page: cp1252

prompt:
  hint: "Pista:"
  question: "Pregunta:"
  options: "Opciones:"
  answer: "Respuesta:"
  select: Por favor, selecciona la respuesta correcta entre las opciones anteriores.
  yes_no: Por favor, responde sí o no.
  instruction_openers: [por favor, favor de, responde, responda, responder, respóndeme, contesta, conteste, contestar]
  yes: [sí, si]
  no: [no]
  short:
    hint: "Contexto:"
    select: Responde directamente con la letra de una de las opciones dadas.
    yes_no: Responde a la pregunta con una sola palabra o expresión.

sample:
  shapes: {circle: un círculo, square: un cuadrado, triangle: un triángulo, star: una estrella, cross: una cruz, arrow: una flecha}
  colours: {red: rojo, blue: azul, green: verde, yellow: amarillo}
  which_shape: ¿Qué figura muestra la imagen?
  which_colour: ¿De qué color es la figura?
  how_many: ¿Cuántos círculos hay en la imagen?
  chart_hint: El gráfico muestra los resultados de tres mediciones.
  tallest: ¿De qué color es la barra más alta?
  shortest: ¿De qué color es la barra más baja?
  arrow_to: ¿Qué señala la flecha?
  arrow_from: ¿Qué hay al principio de la flecha?
  exists: ¿Hay {} en la imagen?
  count: ¿Hay exactamente {} círculos en la imagen?
  left: ¿Está el círculo a la izquierda del cuadrado?
  right: ¿Está el círculo a la derecha del cuadrado?
  colour: ¿La figura es de color {}?
  title: ¿El título de este cartel es «{}»?
  name: ¿El nombre que aparece bajo esta cara es «{}»?
  day: ¿Muestra la imagen un paisaje de día?
  night: ¿Muestra la imagen un paisaje de noche?
  pyramid: ¿La construcción de la imagen es una pirámide?
  bridge: ¿La construcción de la imagen es un puente?
  rectangles: ¿Está este cuadro compuesto de rectángulos?
  circles: ¿Está este cuadro compuesto de círculos?
  word: ¿La palabra de la imagen es «{}»?
  stop: ¿Debe un coche detenerse en este semáforo?
  go: ¿Puede un coche seguir adelante en este semáforo?
  result: ¿El resultado de la operación de la imagen es {}?
  water: ¿La palabra latina de la imagen significa «agua»?
  fire: ¿La palabra latina de la imagen significa «fuego»?
  output: ¿El código Python de la imagen imprime {}?

reader:
  yes: [sí, si, afirmativa, afirmativo]
  no: [no, negativa, negativo, no necesariamente]
  yes_alone: [así es, claro, por supuesto, desde luego, exacto, exactamente, efectivamente, en efecto,
    sin duda]
  no_alone: [ninguno, ninguna, para nada, en absoluto, de ninguna manera]
  ambiguous: [si, no, afirmativa, afirmativo, negativa, negativo]
  not: [no, ni, nunca, jamás, tampoco, ningún, ninguna, ninguno, nada, nadie, sin, ausente, carece]
  answer: [respuesta, contestación, mi elección, solución correcta]
  option: [opción, opciones, alternativa, inciso, afirmación, enunciado, elección, apartado, literal]
  is: [es, sería, será, sea, ser, era, fue, parece, está, resulta, siendo, se trata de, se trata del]
  right: [correct*, acertad*, adecuad*, apropiad*, verdader*, cierta, cierto, mejor, encaja, coincide,
    más probable, más plausible, más cercana, más cercano, más precisa, más razonable, más lógica,
    más indicada, más indicado, más coherente, más sentido]
  wrong: [incorrect*, falsa, falso, falsas, falsos, errón*, equivocad*, inadecuad*, improbable*,
    poco probable, menos, descartad*, se descarta, se descartan, descartarse, excluid*, eliminad*]
  choose: [elijo, elegiría, elegimos, elegir, elegida, escojo, escogería, selecciono, seleccionar,
    seleccionada, me quedo con, me inclino por, me decanto por, opto por, queda, nos deja, diría, creo que,
    pienso que, parece que, corresponde, respondo, respondería, voy a responder, marcaría]
  unlike: [en lugar de, en vez de, a diferencia de, a diferencia del, en comparación con, comparado con,
    frente a, excepto, salvo, descarto, descartamos, descartar, descartando, otra, segunda mejor, que en,
    que el de, que la de, primera vista, al principio, inicialmente, podría pensar, podría pensarse,
    podría creer, muchos creen, muchos piensan]
  therefore: [por lo tanto, por tanto, por consiguiente, por ende, por eso, por ello, por lo que, así que,
    así pues, así, entonces, de modo que, en consecuencia, conclusión, concluir, concluimos, en resumen,
    en definitiva, esto significa, queda claro que, evidente que, se deduce]
  correction: [quise decir,
    espera, espere, un momento, corrección, corrijo, me corrijo, rectifico, perdón, en realidad,
    mejor dicho, quiero decir, pensándolo bien, pensándolo mejor, mirando mejor, mirándolo bien, me equivoqué,
    me he equivocado]
  if: [pero si, si, suponiendo, supongamos, a menos que, en caso de, de lo contrario]
  maybe: [quizá, quizás, tal vez, posiblemente, podría, podrían, puede que, pueda, posible que]
  know: [sé, lo se, saber*, decir, decirlo, determinar*, identificar*, confirmar*, verificar*, comprobar,
    decidir*, asegurar*, afirmar*, responder*, ayudar*, proporcionar, seguro, segura, certeza, buscar]
  refusal: [imposible, incierto, difícil, insuficiente, no es posible, no está claro, no queda claro,
    suficiente información, información suficiente, ni idea, ninguna de ellas, ninguna imagen, necesitaría,
    necesito más, "no, no puedo ver la imagen"]
  none: [ninguna de las opciones, ninguna de las respuestas, ninguna de las anteriores,
    ninguna de estas opciones, ninguna opción, no está entre las]
  or: [o, u]
  and: [y, e, así como]
  but: [pero sí, sino que sí, pero, sino, aunque, sin embargo, no obstante, mientras, en cambio, por otro lado, por el contrario]
  because: [porque, ya que, pues, puesto que, dado que]
  exists: [hay, haya, haber, son, están, muestra, muestran, aparece, aparecen, ve, ven, veo, vemos, ver,
    verse, observa, observan, observo, observar, aprecia, aprecian, apreciar, distingue, distinguen,
    encuentra, encuentran, contiene, incluye, tiene, existe, existen, visible, visibles, presente, presentes]
  picture: [imagen, imágenes, foto, fotografía, escena]
  letter: [letra, número]
  articles: [el, la, los, las, un, una, unos, unas]
  fillers: [a, al, de, del, en, con, por, para, como, que, se, lo, le, me, mi, su, yo, esta, este, esto, esa,
    ese, eso, aquí, algún, alguna, alguno, puede, pueden, puedo, podemos, debe, debería, también, solo, sólo,
    solamente, única, más, muy, claramente, definitivamente, efectivamente, probablemente, seguramente,
    realmente, final, finalmente, definitiva, proporcionada, por favor, bueno, claro, no solo, no sólo,
    sin duda, no hay duda, no cabe duda, en sí, p. ej., por supuesto, desde luego, de hecho, lamentablemente,
    más bien, absolutamente, pude, logro]
  letter_words: [a, e, o, u, y]
  numbers: [cero, uno, dos, tres, cuatro, cinco, seis, siete, ocho, nueve, diez, once, doce]
  ordinals: [primera, segunda, tercera, cuarta, quinta]
  endings: [o, a, e, os, as, es, s]
