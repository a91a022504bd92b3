# Model-written replies, under the reading that each one must get.
- options: [un gato, un perro, un conejo, un caballo, un pez]
  A:
    - "La A."
    - "La respuesta es A porque tiene bigotes."
    - "La respuesta correcta es la opción A."
    - "Opción A: un gato"
    - "a) un gato"
  B:
    - "Respuesta: B"
    - "**Respuesta correcta:** B. un perro"
    - "La respuesta correcta es la letra B."
    - "La opción correcta sería la «B»."
    - "La correcta es la B."
    - "Es la B."
    - "La B es la correcta."
    - "La opción B es la más adecuada."
    - "La opción que mejor describe la imagen es la B."
    - "Elijo la B."
    - "Yo diría que B."
    - "Creo que es la B, aunque la A también es posible."
    - "Me inclino por la opción B."
    - "No es la A, sino la B."
    - "La respuesta no es A, es B."
    - "La respuesta es B. Si tuviera cascos, la respuesta sería D."
    - "La respuesta es A. Espera, está ladrando. Entonces es la B."
    - "Descartamos A, C y D. Por lo tanto, B."
    - "A simple vista, es un perro."
    - "A juzgar por el hocico, se trata de un perro."
    - "En la imagen se ve un perro, no un gato."
    - "No es un gato, sino un perro."
    - "Son perros."
    - "El animal ladra. Un gato maullaría. Por lo tanto, el animal es un perro."
    - "Analicemos las opciones:\n\n- **A. un gato**: Incorrecto.\n- **B. un perro**: Correcto, está ladrando.\n- **C. un conejo**: Incorrecto."
    - "La respuesta A es incorrecta. La respuesta B es correcta."
    - "No puedo estar seguro, pero la opción más probable es la B."
    - "The answer is **B. un perro**."
    - '{"respuesta": "B"}'
  E: ["E", "La E.", "Es un pez."]
  unread:
    - "A o B"
    - "Tanto la A como la B son correctas."
    - "La respuesta no es la B."
    - "La respuesta no puede ser B."
    - "No es un perro."
    - "No lo sé."
    - "Lo siento, no puedo ayudar con eso."
    - "A veces es difícil saberlo."
    - "E incluso podría ser un lobo."
    - "Ninguna de las opciones es correcta."
    - "Por favor, selecciona la respuesta correcta entre las opciones anteriores."
    - "Para responder, veamos cada opción:\n\nA. un gato: los gatos tienen bigotes y suelen ser más pequeños que los"
- options: [rojo, marrón, azul, azul claro]
  A: ["La camisa es roja."]
  B: ["Marron"]
  D: ["Es azul claro."]
- options: [Sí, "No"]
  A: ["Sí, no hay duda.", "Si"]
  B: ["No, es una planta."]
  unread: ["No lo sé."]
- question: ¿Hay un perro en la imagen? Por favor, responde sí o no.
  "yes":
    - "¡Sí!"
    - "SI"
    - "Si, hay un perro."
    - "Sí hay un perro"
    - "Si hay un perro en la imagen."
    - "Sí, aunque no se ve entero."
    - "Creo que sí."
    - "Claro que sí."
    - "La respuesta es sí."
    - "La respuesta es afirmativa."
    - "Responde sí o no. Sí."
    - "En la imagen sí hay un perro."
    - "Se ve un perro en el sofá."
    - "La imagen muestra un perro sin correa."
    - "Si miras a la izquierda, sí, hay uno."
    - "Yes."
  "no":
    - "No no hay"
    - "No hay."
    - "No hay ninguno."
    - "No hay un perro en la imagen."
    - "No veo ningún perro."
    - "No se observa ningún perro en la imagen."
    - "En la imagen no aparece ningún perro."
    - "No puedo ver ningún perro."
    - "Creo que no."
    - "La respuesta es \"no\"."
    - "No, pero sí hay un gato."
    - "Si te refieres al animal del sofá, no, es un gato."
    - "Es un gato, así que no."
    - "La imagen muestra una cocina. No hay perros."
    - "There is no dog in the image."
  unread:
    - "Sí o no"
    - "¿Sí o no?"
    - "Por favor, responde con un sí o un no."
    - "No estoy seguro."
    - "No es posible saberlo."
    - "No puedo ver la imagen."
    - "No sé si hay un perro."
    - "Si hay un perro, no se distingue bien."
    - "Tal vez sí, tal vez no."
    - "No obstante, la imagen es borrosa."
- question: ¿Es una foto de un aeropuerto? Por favor, responde sí o no.
  "yes": ["Es una foto de un aeropuerto."]
  "no": ["No es un aeropuerto.", "No lo es.", "No es un aeropuerto, es una estación."]
- options: [Evaporación, Condensación, Precipitación, Escorrentía]
  B:
    - "El diagrama muestra el ciclo del agua. En la etapa 2 se forman nubes. Este proceso se llama **condensación** (B).\n\nLas otras opciones:\n- Evaporación (A): ocurre sobre el mar.\n- Precipitación (C): es la lluvia."
    - "En la etapa 2 se forman nubes, lo que corresponde a la opción B. La opción A describe la etapa 1 y la opción C, la etapa 3."
    - "La opción B describe mejor el proceso. La opción A se refiere a la etapa 1."
    - "De las opciones dadas, solo la B tiene sentido."
    - "Teniendo en cuenta todo lo anterior, la opción B (condensación) es la respuesta más probable."
    - "La respuesta correcta es la B.\n\nLas demás opciones no son correctas:\n\nA. Evaporación: ocurre antes.\nC. Precipitación: ocurre después."
    - "La respuesta a la pregunta es la B."
    - "La respuesta correcta corresponde al inciso b)."
    - "Si el aire se enfría, se produce la condensación."
    - "A primera vista parece la A, pero se forman nubes, así que es la B."
    - "La afirmación que NO es correcta es la B."
    - "Aunque la A podría parecer correcta, la B es la más adecuada."
    - "Respuesta final:\n\n$\\boxed{B}$"
  unread:
    - "Lo siento, no puedo ver el diagrama. ¿Podrías describirlo?"
    - "Sin más información no se puede saber si es A o B."
    - "Las opciones B y C son correctas."
- question: ¿Esta película está dirigida por Pedro Almodóvar? Por favor, responde sí o no.
  "yes":
    - "Esta película está dirigida por Pedro Almodóvar."
    - "El cartel es de «Volver».\n\n**Respuesta:** Sí"
    - "Sí (es «Volver»)."
  "no":
    - "Por supuesto que no."
    - "Esta película no está dirigida por Pedro Almodóvar."
    - "El cartel es de «Mar adentro», de Amenábar. Por lo tanto, la respuesta es no."
  unread: ["No puedo identificar a personas en imágenes.", "No tengo suficiente información."]
- options: ["Perú", "México", "Nuevo México", "Chile"]
  D:
    - "El país resaltado es Chile, que limita con Perú al norte."
- options: ["productor", "consumidor primario", "consumidor secundario", "descomponedor"]
  C:
    - "La rana es un consumidor secundario porque come consumidores primarios."
  B:
    - "La segunda opción es la correcta."
    - "La respuesta es A. No, es B."
  unread:
    - "Si se refiere a la hierba, la respuesta es A. Si se refiere a la rana, C."
- question: "¿Hay una mesa de comedor en la imagen?"
  "yes":
    - "Correcto."
    - "Así es."
    - "Por supuesto."
  "no":
    - "Falso."
    - "No hay una mesa en la imagen."
  unread:
    - "Una mesa de comedor es un mueble que sirve para comer."
- question: "¿Esta obra de arte fue creada por Claude Monet?"
  "no":
    - "La afirmación es falsa."
- options: ["evaporación", "condensación", "precipitación", "escorrentía"]
  B:
    - "Se podría pensar que la respuesta es A. Sin embargo, la B es más precisa."
    - "La imagen es borrosa y no estoy seguro, pero parece condensación."
  C:
    - "La respuesta es C. Muchos creen que la respuesta es B, pero no es así."
- options: ["ígnea", "sedimentaria", "metamórfica"]
  B:
    - "Voy a responder B."
- options: ["cirugía", "reposo", "antibióticos"]
  unread:
    - "La primera opción de tratamiento depende del paciente."
- options: [un gato, un perro, un conejo, un caballo]
  D: ["la número 4"]
- question: "¿Hay un perro en la imagen?"
  "no":
    - "No hay un perro, pero sí un gato."
  "yes":
    - "Sí hay un perro."
    - "Sí hay."
- question: "¿Hay un perro en la imagen?"
  "no":
    - "No hay un perro en la imagen. Sí hay un gato."
  "yes":
    - "Al fondo, sí hay un perro."
  unread:
    - "No, no puedo ver la imagen."
- question: ¿Hay una persona en la imagen?
  unread:
    - "¿Hay una persona en la imag"
    - "¿Hay una persona en la imagen"
    - "¿Hay una persona"
  "yes":
    - "Hay una persona en la imagen"
    - "¿Hay una persona en la imagen? Hay una persona en la imagen."
- options: [Pedir una radiografía, Dar el alta, Iniciar antibióticos, "Iniciar antibióticos, y pedir una ecografía urgente"]
  D:
    - "La respuesta correcta es:\n\n**D. Iniciar antibióticos, y pedir ecografía urgente.**\n\nNo basta con iniciar antibióticos."
    - "La respuesta correcta es:\n\n**D. Comenzar antibióticos y pedir una ecografía**\n\nIniciar antibióticos no es suficiente."
