# The prompts that other tools ask these benchmarks with. The keys are those of a prompt file.
# {language} is the name of the task's language, and {category} that of the row's category in `categories`.

mtvqa: # lmms-eval's
  short_answer: "{question}\nAnswer the question using a word or phrase in the language of the question."

# The others are Pangea's.
cvqa:
  choice: "Question: {question} \n\n Options: {options} \n\n Answer with the option's letter from the given choices directly."

maxm:
  short_answer: "Given the image and the question, provide a concise answer. {question}\nAnswer the question using a single word or phrase in {language}."

xgqa:
  short_answer: "{question} Answer the question using a single word or phrase in English."
  languages:
    en: {short_answer: "{question} Answer the question using a single word or phrase."}

marvl: # as Pangea's authors ask floschne/marvl, in neulab/lmms-eval-mmllm
  yes_no: "Hypothesis: {question}\nIs it true that the hypothesis match the content of the image? Answer with one word from ['true', 'false']."

xmmmu:
  choice: "{question}\n{options}\nAnswer with the option letter from the given choices directly."
  short_answer: "{question}\nAnswer the question using a single word or phrase."

m3exam:
  option: "({letter}) {text}"
  choice: "The following is a multiple choice question about {category}. Please only respond with the letter (A, B, C, or D) corresponding to the correct answer, without any additional explanation.\n\n\n{hint}\n{question}\n{options}\nAnswer:"
  categories: {language: English, math: Math, social-science: Social Science, natural-science: Natural Science}
  languages:
    af:
      choice: "Die volgende is 'n meervoudige keuse vraag oor {category}. Antwoord asseblief slegs met die letter (A, B, C of D) wat ooreenstem met die korrekte antwoord, sonder enige bykomende verduideliking.\n\n\n{hint}\n{question}\n{options}\nAntwoord:"
      categories: {language: Afrikaans Huistaal, math: Wiskunde, social-science: Sosiale Wetenskappe, natural-science: Natuurwetenskap}
    it:
      choice: "La seguente è una domanda a scelta multipla su {category}. Si prega di rispondere solo con la lettera (A, B, C o D) corrispondente alla risposta corretta, senza alcuna spiegazione aggiuntiva.\n\n\n{hint}\n{question}\n{options}\nLa risposta:"
      categories: {language: Italiano, math: Matematica, social-science: Scienze sociali, natural-science: Scienze naturali}
    pt:
      choice: "A seguir está uma questão de múltipla escolha sobre {category}. Por favor, responda apenas com a letra (A, B, C ou D) correspondente à resposta correta, sem qualquer explicação adicional.\n\n\n{hint}\n{question}\n{options}\nResponder:"
      categories: {language: Linguagens, math: Matemática, social-science: Ciências Humanas, natural-science: Ciências da Natureza}
    th:
      choice: "ต่อไปนี้เป็นคำถามแบบปรนัย วิชา{category} โปรดตอบเพียงตัวอักษร (A, B, C หรือ D) ที่ตรงกับคำตอบที่ถูกต้อง โดยไม่ต้องมีคำอธิบายเพิ่มเติม\n\n\n{hint}\n{question}\n{options}\nคำตอบ:"
      categories: {language: ภาษาไทย, math: คณิตศาสตร์, social-science: สังคมศึกษา, natural-science: วิทยาศาสตร์}
    vi:
      choice: "Sau đây là câu hỏi trắc nghiệm về {category}. Vui lòng chỉ trả lời bằng chữ cái (A, B, C hoặc D) tương ứng với câu trả lời đúng, không cần giải thích thêm.\n\n\n{hint}\n{question}\n{options}\nCâu trả lời:"
      categories: {language: Tiếng Việt, math: Toán, social-science: Khoa học xã hội, natural-science: Khoa học tự nhiên}
    zh:
      choice: "以下是关于{category}的单项选择题。 请仅给出正确选项对应的选项序号（A, B, C, 或 D） 而非其他细节。\n\n\n{hint}\n{question}\n{options}\n答案："
      categories: {language: 语文, math: 数学, social-science: 社会科学, natural-science: 自然科学}
