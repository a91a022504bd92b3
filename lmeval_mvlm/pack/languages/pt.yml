code: pt
name: Portuguese
aliases: [Português, Portugues, por, por_Latn]
code_page: cp1252

prompt:
  hint: "Dica:"
  question: "Pergunta:"
  options: "Opções:"
  answer: "Resposta:"
  select: Por favor, selecione a resposta correta entre as opções acima.
  yes_no: Por favor, responda sim ou não.
  instruction_openers: [por favor, responda, responde, responder]
  yes: [sim]
  no: [não, nao]
  short:
    hint: "Contexto:"
    select: Responda diretamente com a letra de uma das opções dadas.
    yes_no: Responda à pergunta com uma única palavra ou expressão.

sample:
  shapes: {circle: um círculo, square: um quadrado, triangle: um triângulo, star: uma estrela, cross: uma cruz, arrow: uma seta}
  colours: {red: vermelho, blue: azul, green: verde, yellow: amarelo}
  which_shape: Que figura a imagem mostra?
  which_colour: Qual é a cor da figura?
  how_many: Quantos círculos há na imagem?
  chart_hint: O gráfico mostra os resultados de três medições.
  tallest: Qual é a cor da barra mais alta?
  shortest: Qual é a cor da barra mais baixa?
  arrow_to: Para o que aponta a seta?
  arrow_from: O que há no início da seta?
  exists: Há {} na imagem?
  count: Há exatamente {} círculos na imagem?
  left: O círculo está à esquerda do quadrado?
  right: O círculo está à direita do quadrado?
  colour: A figura está pintada de {}?
  title: O título deste cartaz é “{}”?
  name: O nome sob este rosto é “{}”?
  day: A imagem mostra uma paisagem de dia?
  night: A imagem mostra uma paisagem à noite?
  pyramid: A construção na imagem é uma pirâmide?
  bridge: A construção na imagem é uma ponte?
  rectangles: Esta pintura é feita de retângulos?
  circles: Esta pintura é feita de círculos?
  word: A palavra na imagem é “{}”?
  stop: Um carro deve parar neste semáforo?
  go: Um carro pode seguir neste semáforo?
  result: O resultado do cálculo na imagem é {}?
  water: A palavra latina na imagem significa “água”?
  fire: A palavra latina na imagem significa “fogo”?
  output: O código Python na imagem imprime {}?

reader:
  yes: [sim]
  no: [não, nao]
  yes_alone: [claro, com certeza, certamente, exato, exatamente, de fato, sem dúvida, acho que sim]
  no_alone: [nenhum, nenhuma, de jeito nenhum, de modo algum, claro que não]
  ambiguous: [não, nao]
  not: [não, nem, nunca, jamais, nenhum, nenhuma, nada, ninguém, sem, tampouco, ausente]
  answer: [resposta, gabarito, minha escolha]
  option: [opção, opções, alternativa, alternativas, afirmação, afirmativa, escolha, item]
  is: [é, seria, será, seja, ser, era, foi, parece, está, sendo, trata-se de, se trata de, trata-]
  right: [corret*, correct*, certa, certo, adequad*, apropriad*, verdadeir*, melhor, mais provável,
    mais plausível, mais próxima, mais próximo, mais indicada, mais indicado, mais coerente, mais lógica,
    mais sentido, mais compatível, mais consistente]
  wrong: [incorret*, incorrect*, errad*, errôn*, falsa, falso, falsas, falsos, inadequad*, improvável,
    pouco provável, menos, descartad*, eliminad*, excluíd*]
  choose: [escolho, escolheria, escolher, escolhida, seleciono, selecionada, fico com, opto por, opto pela,
    resta, sobra, diria, acho que, acredito que, creio que, corresponde, marcaria, assinalar]
  unlike: [em vez de, ao invés de, em lugar de, ao contrário, diferente de, diferentemente, em comparação,
    comparado, exceto, salvo, do que, descarto, descartar, descartamos, eliminar, outra, primeira vista,
    inicialmente, poderia pensar, muitos pensam]
  therefore: [portanto, logo, assim, então, por isso, por conseguinte, consequentemente, dessa forma,
    desta forma, desse modo, conclusão, concluir, concluímos, conclui-se, em resumo, em suma, isso significa]
  correction: [quis dizer, espere, espera, correção, corrigindo, na verdade, aliás, quer dizer, pensando bem,
    pensando melhor, olhando melhor, me enganei, desculpe, desculpa]
  if: [se, caso contrário, supondo, suponha, a menos que]
  maybe: [talvez, possivelmente, poderia, poderiam, pode ser que, possível que, possa]
  know: [sei, saber, dizer, determinar*, identificar*, confirmar, verificar, decidir, afirmar, responder,
    ajudar, fornecer, certeza, procurar]
  refusal: [impossível, incerto, difícil, insuficiente*, não é possível, não está claro,
    informações suficientes, informação suficiente, não faço ideia, nenhuma imagem, precisaria]
  none: [nenhuma das opções, nenhuma das alternativas, nenhuma das respostas, nenhuma das anteriores,
    nenhuma opção, nenhuma alternativa, não está entre as]
  or: [ou]
  and: [e, bem como, assim como]
  but: [mas sim, e sim, mas, porém, contudo, todavia, entretanto, no entanto, embora, enquanto, por outro lado]
  because: [porque, pois, já que, uma vez que, visto que, dado que]
  exists: [há, existe, existem, tem, têm, haver, são, estão, mostra, mostram, aparece, aparecem, vejo, vemos,
    vê, ver, contém, inclui, apresenta, visível, visíveis, presente, presentes, se vê, se encontra]
  picture: [imagem, imagens, foto, fotografia, cena]
  letter: [letra, número]
  articles: [o, a, os, as, um, uma, uns, umas]
  fillers: [de, do, da, dos, das, em, no, na, nos, nas, ao, à, com, por, pelo, pela, para, como, que, eu, me,
    minha, sua, este, esta, isto, esse, essa, isso, nesta, nessa, aqui, algum, alguma, pode, posso, podemos,
    consigo, deve, também, apenas, só, somente, mais, muito, claramente, provavelmente, realmente, final,
    por favor, não só, não apenas, sem dúvida, não há dúvida, infelizmente]
  letter_words: [a, e, o]
  numbers: [zero, um, dois, três, quatro, cinco, seis, sete, oito, nove, dez, onze, doze]
  ordinals: [primeira, segunda, terceira, quarta, quinta]
  endings: [o, a, e, os, as, es, s]
