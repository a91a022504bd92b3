code: pt
name: Portuguese
aliases: [Português, Portugues, por, por_Latn, pt_BR, pt_PT]
code_page: cp1252

prompt:
  hint: "Dica:"
  question: "Pergunta:"
  options: "Opções:"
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
