code: pt
name: Portuguese
aliases: [Português, por]

prompt:
  hint: "Dica:"
  question: "Pergunta:"
  options: "Opções:"
  select: Por favor, selecione a resposta correta entre as opções acima.
  yes_no: Por favor, responda sim ou não.
  instruction_openers: [por favor, responda, responde]
  yes: [sim]
  no: [não]
  short:
    hint: "Contexto:"
    select: Responda diretamente com a letra de uma das opções dadas.
    yes_no: Responda à pergunta com uma única palavra ou expressão.

reader:
  yes: [sim]
  no: [não]
