# Model-written replies, under the reading that each one must get.
- options: [um gato, um cão, um coelho, um cavalo]
  B:
    - "A resposta correta é B."
    - "A alternativa correta é a letra B."
    - "B é a resposta certa."
    - "Eu escolho a opção B."
    - "Não é A, é B."
    - "A imagem mostra um cão."
    - "A resposta é A. Espere, é B."
    - "A opção A está errada. A opção B está correta."
    - "Não é um gato, mas um cão."
    - "A segunda opção."
  unread:
    - "A resposta não é A."
    - "Não sei."
    - "A ou B."
    - "A imagem mostra um lobo."
    - "Contém vitamina D."
    - "Nenhuma das opções está correta."
- question: Há um cão na imagem?
  "yes":
    - "Sim, há um cão."
    - "A resposta é sim."
    - "Há um cão no sofá."
    - "Sim, não há dúvida."
  "no":
    - "Não, não existe nenhum cão."
    - "A resposta é não."
    - "Não há nenhum cão na imagem."
    - "Não vejo nenhum cão."
  unread:
    - "Não sei."
    - "Sim ou não?"
    - "No parque."
    - "Não consigo determinar se há um cão."
- options: [gato, cão]
  unread: ["A alternativa B não está correta."]
  B: ["A alternativa B."]
- question: "Há um cachorro na imagem?"
  "no":
    - "Não há um cachorro na imagem, mas sim um gato."
- options: [um gato, um cão, um coelho, um cavalo]
  A:
    - "A alternativa correta é a (A)."
  B:
    - "A resposta correta é a (B)."
