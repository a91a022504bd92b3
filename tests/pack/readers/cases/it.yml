# Model-written replies, under the reading that each one must get.
- options: [un gatto, un cane, un coniglio, un cavallo, un pesce]
  A:
    - "La A."
    - "La risposta è A perché ha i baffi."
    - "Opzione A"
    - "È la A."
  B:
    - "Risposta: B"
    - "**Risposta corretta:** B. un cane"
    - "La risposta esatta è la lettera B."
    - "La risposta giusta è l'opzione B."
    - "La risposta e' B."
    - "La risposta e B."
    - "La risposta corretta è quindi la **B**."
    - "Quella giusta è la B."
    - "La B è quella corretta."
    - "L'opzione B è la più appropriata."
    - "L'opzione che meglio descrive l'immagine è la B."
    - "Pertanto, la scelta migliore è:\n\nB. un cane"
    - "Scelgo la B."
    - "Direi B."
    - "Secondo me è la B."
    - "Penso che sia la B."
    - "Credo che la risposta corretta sia la B."
    - "Non è la A, ma la B."
    - "La risposta non è A, bensì B."
    - "La risposta è B. Se avesse gli zoccoli, la risposta sarebbe D."
    - "La risposta è A. Anzi no, sta abbaiando. È la B."
    - "La risposta A è errata. La risposta B è corretta. La risposta C non è corretta."
    - "Possiamo escludere A, C e D. Rimane solo la B."
    - "Per esclusione, B."
    - "C'è un cane."
    - "E' un cane."
    - "E un cane."
    - "A mio parere si tratta di un cane."
    - "A giudicare dal muso, è un cane."
    - "Nell'immagine si vede un cane, non un gatto."
    - "Non è un gatto, ma un cane."
    - "Sono due cani."
    - "L'animale abbaia. Un gatto miagolerebbe. Quindi l'animale è un cane."
    - "Analizziamo le opzioni:\n\n* **A. un gatto:** Sbagliato.\n* **B. un cane:** Corretto, sta abbaiando.\n* **C. un coniglio:** Sbagliato."
    - "Non posso esserne certo, ma la risposta più probabile è la B."
    - "**Passo 1:** osservo il muso.\n**Passo 2:** confronto le opzioni.\n\n**Conclusione:** B"
    - "The correct answer is **B. un cane**."
    - '{"risposta": "B"}'
  E: ["E", "La risposta è E.", "È la E.", "E. un pesce"]
  unread:
    - "A o B"
    - "Sia la A che la B sono corrette."
    - "La risposta non è la B."
    - "La B non è corretta."
    - "Non è un cane."
    - "Non lo so."
    - "Mi dispiace, non posso aiutarti."
    - "C'è un lupo."
    - "E' un lupo."
    - "A prima vista sembra un lupo."
    - "Risale al 50 a.C."
    - "Nessuna delle opzioni è corretta."
    - "Per favore, seleziona la risposta corretta tra le opzioni precedenti."
    - "Per rispondere, esaminiamo ogni opzione:\n\nA. un gatto: i gatti hanno i baffi e sono più piccoli dei"
- options: [rosso, la città, l'acqua, "3"]
  A: ["La maglia è rossa."]
  B: ["Una citta"]
  C: ["Si tratta dell'acqua."]
  D: ["Ce ne sono tre."]
- question: C'è un cane nell'immagine? Per favore, rispondi sì o no.
  "yes":
    - "Si"
    - "SÌ"
    - "Si'"
    - "Sí."
    - "Si, c'è un cane."
    - "Si c'è un cane."
    - "Sì c'è"
    - "Sì, ma non si vede bene."
    - "Direi di sì."
    - "Penso di si."
    - "Certo che sì."
    - "La risposta è affermativa."
    - "Rispondi sì o no. Sì."
    - "Si vede un cane sul divano."
    - "Nell'immagine è presente un cane."
    - "Ci sono due cani."
    - "L'immagine mostra un cane senza guinzaglio."
    - "Yes."
  "no":
    - "No non c'è"
    - "No, si tratta di un gatto."
    - "Credo di no."
    - "Non c'è."
    - "Non ce ne sono."
    - "Non c'è un cane nell'immagine."
    - "Non ci sono cani."
    - "Non vedo alcun cane."
    - "Non riesco a vedere nessun cane."
    - "Nell'immagine non è presente alcun cane."
    - "Nessun cane."
    - "Si vede un gatto, quindi no."
    - "Si tratta di una cucina. Non c'è traccia di un cane."
    - "There is no dog in the image."
  unread:
    - "Sì o no?"
    - "Rispondi con un sì o con un no."
    - "Non lo so."
    - "Non sono sicuro."
    - "Non si può dire."
    - "Non riesco a vedere l'immagine."
    - "Non è chiaro se ci sia un cane."
    - "Forse sì, forse no."
    - "Si tratta di una cucina."
    - "Si vede un divano."
    - "Un cane nell'immagine."
- options: [Evaporazione, Condensazione, Precipitazione, Deflusso]
  B:
    - "Il diagramma mostra il ciclo dell'acqua. Nella fase 2 si formano le nuvole. Questo processo si chiama **condensazione** (B).\n\nLe altre opzioni:\n- Evaporazione (A): avviene sul mare.\n- Precipitazione (C): è la pioggia."
    - "Nella fase 2 si formano le nuvole, il che corrisponde all'opzione B. L'opzione A descrive la fase 1 e l'opzione C la fase 3."
    - "L'opzione B descrive meglio il processo. L'opzione A si riferisce alla fase 1."
    - "Tra le opzioni proposte, solo la B ha senso."
    - "Alla luce di ciò, l'opzione B (condensazione) è la risposta più probabile."
    - "La risposta corretta è la B.\n\nPerché le altre risposte sono sbagliate:\n\nRisposta A: l'evaporazione avviene prima.\nRisposta C: la precipitazione viene dopo."
    - "La risposta alla domanda è la B."
    - "La risposta corretta è quella indicata dalla lettera B."
    - "Se l'aria si raffredda, avviene la condensazione."
    - "A prima vista sembra la A, ma si formano le nuvole, quindi è la B."
    - "L'affermazione che NON è corretta è la B."
    - "Sebbene la A possa sembrare corretta, la B è la più appropriata."
    - "La risposta corretta è:\n\n**B. Condensazione**\n\n**Spiegazione:**\n\n* **A. Evaporazione:** è il passaggio da liquido a vapore.\n* **B. Condensazione:** è il passaggio da vapore a liquido.\n* **C. Precipitazione:** è la caduta dell'acqua."
    - "Ecco la risposta: B"
    - "La risposta è la b)."
    - "Il processo mostrato è la condensazione. L'evaporazione avviene prima, la precipitazione dopo."
    - "Per rispondere, osserviamo la fase 2. Poiché il vapore diventa liquido, si tratta di condensazione."
  unread:
    - "Mi dispiace, non riesco a vedere il diagramma. Potresti descriverlo?"
    - "Senza altre informazioni non si può sapere se sia A o B."
    - "Le opzioni B e C sono entrambe corrette."
- question: Questo film è diretto da Federico Fellini? Per favore, rispondi sì o no.
  "yes":
    - "Questo film è diretto da Federico Fellini."
    - "La locandina è di «Amarcord».\n\n**Risposta:** Sì"
    - "Si, si tratta di «Amarcord»."
  "no":
    - "Questo film non è diretto da Federico Fellini."
    - "La locandina è di un film di Leone. Pertanto, la risposta è no."
    - "Purtroppo no."
    - "Non lo è."
  unread: ["Non posso identificare le persone nelle immagini.", "Si tratta di una locandina."]
- options: ["Perù", "Messico", "Nuovo Messico", "Cile"]
  D:
    - "Il paese evidenziato è il Cile, che confina con il Perù."
- question: "Questo film è stato diretto da Ridley Scott?"
  "yes":
    - "Esatto."
- options: ["produttore", "consumatore primario", "consumatore secondario", "decompositore"]
  B:
    - "La seconda opzione è quella corretta."
    - "La risposta è A. No, è la B."
  unread:
    - "Se si intende l'erba, la risposta è A. Se si intende la rana, C."
  C:
    - "La risposta corretta è senz'altro la C, e non la B."
- question: "C'è un tavolo da pranzo nell'immagine?"
  "yes":
    - "Certo."
  "no":
    - "Falso."
    - "Assolutamente no."
    - "Non c'è un tavolo nell'immagine."
  unread:
    - "Un tavolo da pranzo è un mobile usato per mangiare."
- question: "Quest'opera è stata creata da Claude Monet?"
  "no":
    - "L'affermazione è falsa."
- options: ["evaporazione", "condensazione", "precipitazione", "deflusso"]
  B:
    - "Si potrebbe pensare che la risposta sia A. Tuttavia, la B è più precisa."
    - "L'immagine è sfocata e non sono sicuro, ma sembra condensazione."
  C:
    - "La risposta è C. Molti pensano che la risposta sia B, ma non è così."
- options: ["ignea", "sedimentaria", "metamorfica"]
  B:
    - "Rispondo B."
- question: C'è una persona nell'immagine?
  unread:
    - "C'è una persona nell'immag"
    - "C'è una persona nell"
  "yes":
    - "C'è una persona nell'immagine"
