# Model-written replies, under the reading that each one must get.
- options: [eine Katze, ein Hund, ein Kaninchen, ein Pferd]
  A:
    - "Antwort A"
    - "Die Antwort lautet A, da das Tier Schnurrhaare hat."
    - "A ist richtig."
    - "Zu sehen ist eine Katze."
  B:
    - "Antwort: B"
    - "Lösung: B"
    - "Richtige Antwort: **B. ein Hund**"
    - "Die Antwort ist „B“."
    - "Die richtige Antwort ist Option B."
    - "Die richtige Antwort ist der Buchstabe B."
    - "Daher ist B die richtige Antwort."
    - "Somit ist Antwort B korrekt."
    - "Daher ist die Antwort B."
    - "Deshalb lautet die richtige Antwort: B) ein Hund"
    - "Die Antwort muss also B sein."
    - "Ich denke, dass B die richtige Antwort ist."
    - "Ich denke, dass die Antwort B ist."
    - "Ich würde B wählen."
    - "Ich würde mich für B entscheiden."
    - "Ich entscheide mich für Option B."
    - "Meine Wahl fällt auf B."
    - "Am besten passt B."
    - "Option B trifft zu."
    - "Am wahrscheinlichsten ist B, A ist eher unwahrscheinlich."
    - "Es ist B."
    - "Nicht A, sondern B."
    - "Antwort A ist falsch. Antwort B ist richtig. Antwort C ist falsch."
    - "A und C scheiden aus, D ebenfalls. Bleibt nur B übrig."
    - "Weder A noch C passen, also B."
    - "Die Antwort ist B. Hätte es Schnurrhaare, wäre die Antwort A."
    - "Die Antwort ist B. Wenn es Hufe hätte, wäre D die richtige Antwort."
    - "Die Antwort ist A. Nein, warte, es bellt. Also B."
    - "Das Bild zeigt einen Hund."
    - "Es handelt sich um einen Hund, nicht um eine Katze."
    - "Das ist keine Katze, sondern ein Hund."
    - "Auf dem Bild sind Hunde zu sehen."
    - "Das Tier bellt und wedelt. Eine Katze würde miauen. Folglich handelt es sich um einen Hund."
    - "Gehen wir die Optionen durch:\n\n* **A. eine Katze:** Falsch, das Tier bellt.\n* **B. ein Hund:** Richtig.\n* **C. ein Kaninchen:** Falsch.\n* **D. ein Pferd:** Falsch."
    - "A) eine Katze – trifft nicht zu\nB) ein Hund – trifft zu\nC) ein Kaninchen – trifft nicht zu"
    - "**Schritt 1:** Das Tier hat eine Schnauze.\n\n**Schritt 2:** Es bellt.\n\n**Fazit:** B"
    - "The correct answer is **B. ein Hund** (a dog)."
    - "The image shows a dog, so the answer is B."
    - "La respuesta correcta es la B."
    - '{"Antwort": "B"}'
  unread:
    - "Entweder A oder B."
    - "Sowohl A als auch B sind richtig."
    - "Die Antwort ist nicht B."
    - "B ist nicht die richtige Antwort."
    - "Es ist kein Hund."
    - "Das weiß ich nicht."
    - "Ich kann nicht erkennen, ob es ein Hund ist."
    - "Keine der Optionen ist richtig. Es ist ein Wolf, ein Verwandter des Hundes."
    - "Es ist ein Tier, z. B. ein Wolf."
    - "Es ist ein Tier, z.B. ein Wolf."
    - "Bitte wähle die richtige Antwort aus den obigen Optionen aus."
    - "Um die Frage zu beantworten, betrachten wir die Optionen:\n\nA. eine Katze: Katzen haben Schnurrhaare und sind meist kleiner als die"
- options: [rot, grün, weiß, dunkelrot]
  A: ["Es ist ein rotes Auto."]
  B: ["GRÜN", "grun", "gru\u0308n"]
  C: ["Das Auto ist weiss.", "Weiß."]
  D: ["Es ist dunkelrot."]
  unread: ["Ich weiß es nicht.", "Das weiß ich nicht."]
- options: [Ja, Nein]
  A: ["Ja, das stimmt.", "Yes."]
- question: Ist ein Hund auf dem Bild zu sehen? Bitte antworte mit Ja oder Nein.
  "yes":
    - "**Ja**"
    - "Ja es ist ein Hund zu sehen"
    - "Ja, aber keine Katze."
    - "Die Antwort lautet „Ja“."
    - "Ich würde sagen, ja."
    - "Ich denke ja."
    - "Bitte antworte mit Ja oder Nein. Ja."
    - "Auf dem Sofa liegt ein Tier mit Halsband. Daher lautet die Antwort ja."
    - "Auf dem Bild ist ein Hund zu sehen."
    - "Man sieht einen Hund auf der Wiese."
    - "Es sind zwei Hunde zu sehen."
    - "Yes, there is a dog."
    - "There is a dog in the image."
  "no":
    - "NEIN"
    - "Nein, das ist ja eine Katze."
    - "Leider nein."
    - "Ich sehe keinen Hund."
    - "Ich kann auf dem Bild keinen Hund erkennen."
    - "Ein Hund ist nicht zu sehen."
    - "Das Bild zeigt eine Küche. Einen Hund gibt es dort nicht."
    - "Kein Hund."
    - "No"
    - "There is no dog in the image."
  unread:
    - "Ja oder Nein"
    - "Jein."
    - "Bitte antworte mit Ja oder Nein."
    - "Ich bin mir nicht sicher."
    - "Das kann ich nicht mit Ja oder Nein beantworten."
    - "Vielleicht ist ein Hund zu sehen."
    - "Das ist ja interessant."
    - "Ich kann das Bild nicht sehen."
    - "Ein Hund auf dem Bild."
- options: [Verdunstung, Kondensation, Niederschlag, Abfluss]
  B:
    - "Richtig: B"
    - "Das Diagramm zeigt den Wasserkreislauf. In Schritt 2 bilden sich Wolken. Dieser Vorgang heißt **Kondensation** (B).\n\nDie anderen Optionen:\n- Verdunstung (A) findet über dem Meer statt.\n- Niederschlag (C) ist der Regen."
    - "In Schritt 2 bilden sich Wolken. Das entspricht Option B. Option A beschreibt Schritt 1, Option C dagegen Schritt 3."
    - "Option B beschreibt den Vorgang am besten, da sich Wolken bilden. Option A gehört zu Schritt 1."
    - "Von den gegebenen Möglichkeiten kommt nur B in Frage."
    - "Die gesuchte Antwort dürfte B sein, auch wenn A ähnlich klingt."
    - "Unter Berücksichtigung aller Angaben ist Option B (Kondensation) die wahrscheinlichste Antwort."
    - "Die richtige Antwort ist B.\n\nWarum die anderen Antworten nicht richtig sind:\n\nAntwort A: Verdunstung geschieht vorher.\nAntwort C: Niederschlag folgt danach."
    - "Die Antwort, die am besten passt, ist B."
    - "Die korrekte Antwort auf die Frage, welcher Vorgang nicht zu sehen ist, lautet B."
    - "Wenn die Luft abkühlt, kommt es zur Kondensation."
    - "Ich bin mir nicht ganz sicher, aber ich tippe auf B."
    - "Okay, also der Dampf steigt auf. Ist es A? Nein. Hmm, Moment, es bilden sich Wolken. Also ist es B.\n</think>\n\nDie Antwort ist **B**."
    - "Zunächst scheint A richtig zu sein. Da sich aber Wolken bilden, ist B korrekt."
  unread:
    - "Es tut mir leid, ich kann keine Bilder sehen. Bitte beschreiben Sie das Diagramm."
    - "Ohne weitere Angaben lässt sich nicht sagen, ob A oder B richtig ist."
    - "Die Antworten B und C sind beide richtig."
- question: Wurde dieser Film von Wim Wenders gedreht? Bitte antworte mit Ja oder Nein.
  "yes":
    - "Ja. Nein sagen kann man hier nicht."
    - "Dieser Film wurde von Wim Wenders gedreht."
    - "Das Plakat zeigt „Paris, Texas“.\n\n**Antwort:** Ja"
  "no":
    - "Dieser Film wurde nicht von Wim Wenders gedreht."
    - "Das Plakat zeigt „Fitzcarraldo“. Regie führte Werner Herzog. Die Antwort ist also Nein."
    - "Auf dem Plakat steht Werner Herzog – nein."
  unread: ["Ich kann Personen auf Bildern nicht identifizieren."]
- question: "Wurde dieser Film von Ridley Scott gedreht?"
  "yes":
    - "Das ist richtig."
- options: ["Produzent", "Primärkonsument", "Sekundärkonsument", "Destruent"]
  C:
    - "Der Frosch ist ein Sekundärkonsument, weil er Primärkonsumenten frisst."
  B:
    - "Die korrekte Antwort wäre demnach Antwort B: Primärkonsument. Antwort A beschreibt Pflanzen, Antwort C Fleischfresser."
    - "Die zweite Option ist richtig."
    - "Die Antwort ist A. Nein, B."
  unread:
    - "Wenn das Gras gemeint ist, ist die Antwort A. Wenn der Frosch gemeint ist, C."
- question: "Ist auf dem Bild ein Esstisch zu sehen?"
  "yes":
    - "Richtig, in der Mitte steht einer."
    - "Stimmt."
    - "Doch, da ist einer."
    - "Natürlich!"
  "no":
    - "Falsch."
  unread:
    - "Ein Esstisch ist ein Möbelstück, an dem man isst."
- question: "Stammt dieses Kunstwerk von Claude Monet?"
  "no":
    - "Die Aussage ist falsch."
- options: ["Verdunstung", "Kondensation", "Niederschlag", "Abfluss"]
  B:
    - "Man könnte meinen, die Antwort sei A. Tatsächlich ist aber B richtig."
  C:
    - "Die Antwort ist C. Viele denken, die Antwort sei B, doch das ist falsch."
- question: "Ist ein Fahrrad im Bild?"
  "no":
    - "Das Bild zeigt eine Straße mit Autos. Ein Fahrrad konnte ich nicht entdecken."
- options: ["magmatisch", "sedimentär", "metamorph"]
  B:
    - "Alles in allem ergibt B am meisten Sinn."
- question: "Ist ein Laptop auf dem Bild zu sehen?"
  "no":
    - "Auf dem Tisch steht ein Monitor, ein Laptop ist aber nicht dabei."
- options: [Insel, ausgebucht]
  A: ['Da "Insel" wahrscheinlicher ist als "ausgebucht"']
- options: ["Hund", "Katze"]
  unread:
    - "Eine Katze ist auf dem Bild nicht zu sehen."
- question: Gibt es eine Person im Bild?
  unread:
    - "Gibt es eine Person im Bi"
    - "Gibt es eine Person im"
    - "Gibt es eine Person"
    - "Nein, das kann ich nicht beantworten."
  "yes":
    - "<|START_RESPONSE|>Ja<|END_RESPONSE|>"
