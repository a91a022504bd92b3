# What VLMEvalKit says to SmolVLM. It also starts a multiple-choice reply with "Answer:", which a prompt cannot.
choice: |
  Hint: {hint}
  Question: {question}
  Choices:
  {options}
  Answer with the letter.
yes_no: "{question} Please answer yes or no."

mmbench:
  choice: |
    Question: {question}
    Hint: {hint}
    Choices:
    {options}
    Answer with a letter.
mme:
  yes_no: |
    {question} Please answer yes or no.
    Give a very brief answer.
