# Model-written replies, under the reading that each one must get.
- options: [cat, dog, rabbit, horse]
  A:
    - "A"
    - "a"
    - "A cat."
    - "A because it has whiskers."
    - "The answer is A because of the whiskers."
    - "The answer is: a"
    - "A is the correct answer."
    - "A. cat\n\nExplanation:\n\nB. dog: no, the snout is too short.\nC. rabbit: the ears are too short.\nD. horse: far too small."
    - "The correct answer is:\n\nA. cat\n\nB. dog is wrong because of the snout.\nC. rabbit is wrong too."
    - "Answer: A\nQuestion: What colour is the sky?\nOptions:\nA. red\nB. blue\nAnswer: B"
    - "A\n\nQuestion: Which animal barks?\nAnswer: B"
  B:
    - "b"
    - "B:"
    - "[B]"
    - "__B__"
    - "'B'"
    - "Ｂ"
    - "$B$"
    - "Option B"
    - "option b"
    - "Answer B"
    - "B - dog"
    - "B dog"
    - "dog (B)"
    - "Dogs"
    - "It's a dog."
    - "It's B."
    - "Probably B."
    - "It might be B."
    - "I think it's B, the dog."
    - "I'd go with B."
    - "My choice is B"
    - "B, not C."
    - "Not A but B."
    - "The answer is B, not C."
    - "The answer is not A. It is B."
    - "The answer isn't C, it's B."
    - "The answer is B and C is wrong."
    - "The answer is B. A is incorrect because cats do not bark."
    - "The answer is B. If it had long ears, the answer would be C."
    - "The answer is B. Option C would be the correct answer if the ears were long."
    - "The answer is B. Another possible answer is C, but the ears are short."
    - "The answer is B. A common wrong answer is A."
    - "I don't think the answer is A. It looks like a dog."
    - "The animal is not a cat but a dog."
    - "This is a dog rather than a cat."
    - "A dog is lying on the rug. There is no cat."
    - "The image shows a dog. It has a wet nose and floppy ears, unlike a rabbit."
    - "**Answer:** B"
    - "**Answer**: (B) dog"
    - "*Answer*: B"
    - "### Final Answer\n\n**B**"
    - "Final answer: $\\boxed{B}$"
    - "\\[ \\boxed{\\text{B. dog}} \\]"
    - "The final answer is $\\boxed{\\textbf{(B)}}$. I hope it is correct."
    - "\\boxed{dog}"
    - "<|begin_of_box|>B<|end_of_box|>"
    - "<answer>dog</answer>"
    - "<think>The answer is A. No.</think><answer> B </answer>"
    - "◁think▷Maybe A.◁/think▷B"
    - "[THINK]The answer is C?[/THINK]It is a dog."
    - "<think>\nIt barks, so the answer is B.\n</think>"
    - "B<|im_end|>\n<|im_start|>user\nThe answer is C"
    - '{"reasoning": "The answer is not A or C.", "final_answer": "B"}'
    - "{'answer': 'B', 'why': 'the best answer is often A'}"
    - "Let me look.\n\nAnswer: B"
    - "The animal barks. B"
    - "The animal barks, so B."
    - "The animal in the picture is (B)."
    - "Which animal is shown? B"
    - "Question: Which animal is shown?\nOptions:\nA. cat\nB. dog\nC. rabbit\nD. horse\nAnswer: B"
    - "Options:\nA. cat\nB. dog\nC. rabbit\nD. horse\nPlease select the correct answer from the options above. \nB"
    - "A. cat\nB. dog\nC. rabbit\nD. horse\n\nB. dog"
    - "Let's check each option:\n\nA. cat - Incorrect, it has no whiskers.\nB. dog - Correct, it is barking.\nC. rabbit - Incorrect.\nD. horse - Incorrect."
    - "- **A. cat** ❌\n- **B. dog** ✅\n- **C. rabbit** ❌\n- **D. horse** ❌"
    - "**A. cat**\nThis is incorrect.\n\n**B. dog**\nThis is correct.\n\n**C. rabbit**\nThis is incorrect."
    - "A. cat: cats do not bark.\nB. dog: dogs bark and fetch.\nC. rabbit: rabbits don't bark.\nD. horse: horses cannot fetch."
    - "| Option | Verdict |\n|---|---|\n| A | wrong |\n| B | correct |\n| C | wrong |"
    - "Option A is wrong. Option B is correct. Option C is wrong, and so is option D."
    - "Option B matches the picture. Option A does not, as the animal has no whiskers."
    - "A, C and D can be ruled out, which leaves B."
    - "Cats purr and rabbits hop, making B the best answer."
    - "Cats purr and rabbits hop. Therefore, the animal must be a dog."
    - "Between A and B, I would choose B."
    - "A: 30%, B: 70%"
    - "It could be A or B, but B is more likely."
    - "I cannot be certain, but the most likely answer is B."
    - "None of the options fits exactly, but the closest is B."
    - "If I had to choose, the answer would be B."
    - "The answer to the question \"Which animal is not a cat?\" is B."
    - "The statement that is NOT true is B."
    - "The incorrect option is:\n\n**B. dog**"
    - "The answer is A. Wait, it is barking. It's B."
    - "A. cat\n\nActually, looking again, it is a dog."
    - "The answer is B. Wait, could it be C? No, the ears are short."
    - "Okay, so I see an animal. Is it A? Hmm, no. Maybe the answer is C. Wait, the ears are short. So the answer is B.\n\n**Final Answer**\nB"
    - "**Step 1: Identify the animal.**\nIt has a snout.\n\n**Step 2: Compare.**\nA cat has whiskers. A dog has a snout.\n\n**Conclusion:** The animal is a **dog**."
    - "The picture shows a **dog**. People keep it as they keep a cat or a rabbit, and a horse is larger."
    - "The answer is B. The animal has a long snout, floppy ears and a wagging tail, all of which are typical of the"
    - "B. B. B. B. B. B. B. B"
    - "答案是B"
  D:
    - "It cannot be A, B or C, so D."
    - "Neither A nor B fits. C is too small. D it is."
    - "The correct option is \"D\"."
  unread:
    - "E"
    - "The answer is E."
    - "A or B"
    - "A, B"
    - "A, B,"
    - "A C"
    - "Answer: (A, B) or so"
    - "A/B"
    - "Both A and B are correct."
    - "The answer is either B or C."
    - "The answer is B and C."
    - "It is a cat or a dog."
    - "There is a cat and a dog."
    - "A. cat\nB. dog\nC. rabbit\nD. horse"
    - "A. cat B. dog C. rabbit D. horse"
    - "The correct answer is:\nA. cat\nB. dog"
    - "A B C D"
    - "It is not B."
    - "The answer is not B."
    - "Answer A is wrong."
    - "It is not a dog."
    - "A bird is sitting on a branch."
    - "Answer: A bird."
    - "I cannot tell whether it is a dog."
    - "I'm sorry, I can't see the image. A description would help."
    - "None of the options is correct. The animal looks like a wolf, which is related to the dog."
    - "The answer is not listed. A dog would have a shorter snout."
    - "It gets vitamin D from the sun."
    - "It is 25 °C outside."
    - "The photo was taken in Washington, D.C."
    - "The answer is"
    - "Is it a dog?"
    - "Please select the correct answer from the options above."
    - "To decide, let's look at each option:\n\nA. cat: cats have whiskers and pointed ears, and they are often kept as"
    - "Let's determine which answer is correct:\nA. cat: has whiskers.\nB. dog: has a snout.\nC. rabbit"
    - "<think>The answer is B. Let me check the"
    - "<SUMMARY> I will look. </SUMMARY>\n<CAPTION> A dog. </CAPTION>\n<REASONING> The dog has"
    - "Okay, the ears are long, so the answer is C. Wait, but they are also floppy, and I should look at the tail again to see how the"
- options: ["B", "D", "A", "C"]
  A: ["A", "A. B", "The answer is A. B", "(A) B", "The root is labeled B.", "The letter B marks the root."]
  C: ["C. A", "Answer: C", "The stem is labeled A, so the answer is C."]
  unread: ["A root takes up water."]
- options: ["", "B", "A", "C"]
  D: ["D", "D. C"]
  C: ["A"]
- options: [Solution B, Solution A, neither; their concentrations are the same]
  A: ["Solution B", "A. Solution B", "Solution B has more particles than Solution A.", "The answer is Solution B."]
  C: ["Neither.", "Their concentrations are the same."]
- options: ["1", "1.5", "15", "-15", "3"]
  B: ["1.5", "It is 1.5 m long."]
  D: ["-15", "It reads −15."]
  E: ["There are three apples.", "1. Count the apples.\n2. Add them up.\n\nThere are 3."]
  C: ["C) 1"]
  unread: ["150", "0.15", "E) 15"]
- options: [AA, Aa, aa]
  B: ["Aa", "The genotype is Aa."]
  C: ["aa"]
- options: [metal, non-metal, "ethos (character)"]
  B: ["It is a non-metal."]
  C: ["The advertisement appeals to ethos."]
- options: ["yes", "no"]
  A: ["Yes, it has no nucleus.", "The answer is yes."]
  B: ["No.", "No, it is a plant."]
  unread: ["There is no way to tell."]
- options:
    - The magnitude of the magnetic force is greater in Pair 1.
    - The magnitude of the magnetic force is greater in Pair 2.
    - The magnitude of the magnetic force is the same in both pairs.
  B: ["The magnetic force is greater in Pair 2."]
  unread: ["The magnetic force is not greater in Pair 2.", "The magnetic force depends on the distance."]
- question: Is there a dog in the image? Please answer yes or no.
  "yes":
    - "YES!"
    - "Yes there is"
    - "Yes, there is a notice."
    - "Yes, but there is no leash."
    - "Yes. No other animals are visible."
    - "yes yes yes yes yes"
    - "Answer yes or no: Yes"
    - "Is there a dog in the image? Yes."
    - "I would say yes."
    - "Based on the image, yes."
    - "Looking at the image, yes, a dog is on the sofa."
    - "The image shows a park with no people.\n\n**Answer: Yes**"
    - "No. Wait, behind the tree. Yes."
    - "\\boxed{\\text{Yes}}"
    - '{"answer": true}'
    - "There is a dog in the image."
    - "There are two dogs."
    - "I can see a dog on the sofa."
    - "The image shows a dog that is not on a leash."
    - "A dog is lying on the rug."
    - "There is a dog, but no cat."
    - "There is a dog and no cat."
    - "There is no cat, but there is a dog."
  "no":
    - "no"
    - "No there isn't"
    - "No dog."
    - "No, there is no dog. Yes, I checked twice."
    - "Nope."
    - "The answer is \"No\"."
    - "The answer is no because the animal is a fox."
    - "I see a cat, so no."
    - "Yes or no? No."
    - "<think>Yes, maybe.</think>No"
    - "There is no dog in the image."
    - "There are no dogs visible."
    - "I don't see a dog."
    - "I cannot see any dog in this picture."
    - "The image does not contain a dog."
    - "A dog is not visible."
    - "The image shows a cat, not a dog."
    - "The image shows a kitchen. There is no dog."
    - "There is no cat or dog in the image."
    - "There is no sign of a dog."
    - "There is no dog. The dog bowl is empty."
    - "There is not."
    - "I don't see one."
    - "Nein."
  unread:
    - "Yes or no"
    - "Yes/No"
    - "Yes and no."
    - "Yes. No. Yes. No."
    - "Maybe."
    - "No idea."
    - "I don't know."
    - "I can't say yes."
    - "I cannot determine whether there is a dog."
    - "There might be a dog."
    - "There is no image attached."
    - "I can't see the image."
    - "Is there a dog in the image?"
    - "The image shows a kitchen."
    - "If there is a dog, the answer is yes. Otherwise, the answer is no."
    - "To find a dog, I will scan the picture from the left to the"
    - "dog dog dog dog"
- question: Is this movie titled Yes Man? Please answer yes or no.
  "yes": ["Yes, it is Yes Man.", "This movie is titled Yes Man."]
  "no": ["No, it is not Yes Man.", "Yes Man is a comedy, and this is a war film, so no.", "This movie is not titled Yes Man."]
  unread: ["Yes Man is a comedy."]
- question: Is the cup to the left of the plate? Please answer yes or no.
  "yes": ["The cup is to the left of the plate."]
  "no": ["The cup is not to the left of the plate.", "It is not."]
  unread: ["The plate is to the left of the cup.", "The cup is white and the plate is not round."]
- question: Are there two dogs in the image? Please answer yes or no.
  "yes": ["There are 2 dogs in the image."]
  unread: ["There are three dogs in the image."]
- options: [evaporation, condensation, precipitation, runoff]
  B:
    - "> **B**"
    - "Correct: B"
    - "❌ A\n✅ B\n❌ C\n❌ D"
    - "B. condensation\n\nA is a true statement, and C is a true statement as well."
    - "[Analysis] The vapour cools.\n[Answer] B"
    - "Looking at the diagram, stage 2 shows vapour turning into clouds.\n\nThis process is called **condensation** (option B).\n\nThe other stages:\n- Evaporation (A) happens over the sea\n- Precipitation (C) is the rain\n- Runoff (D) flows downhill."
    - "Stage 2 is where clouds form, so the process shown is B) condensation. Evaporation (A) comes before it, and precipitation (C) after."
    - "Based on the diagram, **B. condensation** best describes stage 2.\n\nOption A refers to stage 1, while option C refers to stage 3."
    - "If the air cools, condensation will follow."
    - "The right choice here is clearly (b)."
    - "The answer is B. While A might seem correct, it happens earlier."
    - "At first glance the answer is A, but clouds are forming, so it must be B."
    - "Answer with the option's letter from the given choices directly.\nB"
    - "The answer is:\r\n\r\nB\r\n"
    - "The correct answer is B, A and C are wrong."
    - "So my final answer is \"B\"!"
    - "Selected option: B"
  unread:
    - "I cannot see the diagram.\n\nAnswer: N/A"
    - "The closest is A. Still, none of them fits.\n\nAnswer: None of the above"
    - "The diagram shows evaporation, condensation and precipitation."
    - "Evaporation turns water into vapour. Condensation turns it back. Precipitation brings it down."
- options: [left, right, it would decrease, "3"]
  B: ["It is on the right side."]
  A: ["The right answer is left."]
  D: ["The length is 3.0."]
  unread: ["It is 3 + 4."]
- options: [on the table, under the table]
  unread: ["It is next to the table."]
- question: Is there a dining table in the image?
  "yes":
    - "Sure! Yes, there is one by the window."
    - "Let me look.\n\n1. **Objects:** chairs, plates, a lamp.\n2. **Is there a sofa?** No.\n3. **Is there a table?** Yes.\n\nTherefore, there is a dining table in the image."
    - "The image shows a family at a dining table. There is no tablecloth."
    - "Although it is partly hidden, a dining table is visible behind the chairs."
  "no":
    - "No (it is a desk)."
    - "**No** there is only a desk."
    - "There is **no** dining table in the image."
    - "I can confirm that there is no dining table."
    - "After examining the image, I do not see a dining table. It shows a bedroom with a bed and a lamp."
    - "There doesn't appear to be a dining table in this picture."
    - "The image shows a coffee table, but no dining table."
    - "Therefore, the answer to the question \"Is there a dining table in the image?\" is no."
  unread:
    - "A man without a hat is cleaning the dining table."
    - "It is hard to tell; there could be a dining table."
- options: [cat, dog]
  B: ["Option A: cats purr. Option B: dogs bark. This one barks, so it is B."]
  A: ["A. cat. B is wrong, as dogs bark."]
- question: Is there a cup in the image? Please answer yes or no.
  "yes":
    - "There is a cup in the image. Please answer yes or no."
    - "The answer should be yes or no. I see one on the shelf. Yes."
    - "Yes, as a yes or no answer was asked for."
- options: [cat, dog, rabbit]
  B: ["<|im_start|>think\nThe answer is A. Or not.\n<|im_start|>answer\nB<|im_end|>"]
  unread: ["<|im_start|>think\nThe answer is A. Or"]
- options: [cat, dog, rabbit]
  B: ["The correct answer is not listed, but the closest is B.", "The answer is A or B. I would go with B."]
- options: ["solid", "liquid", "gas", "plasma"]
  unread:
    - "I'm sorry, I can't see the image. If it shows water, the answer would be B; if it shows ice, A."
  C:
    - "At first I thought the answer is A, but on closer inspection it is C."
- options: ["The magnetic force is stronger in Pair 1.", "The magnetic force is stronger in Pair 2.", "The strength of the magnetic force is the same in both pairs."]
  C:
    - "**Statement A** claims Pair 1 is stronger, which is not supported. **Statement B** claims Pair 2 is stronger, which is also not supported. **Statement C** is supported by the diagram."
- options: ["producer", "primary consumer", "secondary consumer", "decomposer"]
  B:
    - "In this food web, the grasshopper is a primary consumer because it eats a producer."
    - "The second option."
  unread:
    - "To answer this, I'd need to know which organism you mean. For example, grass is a producer."
- question: "Is there a dining table in the image?"
  unread:
    - "It is possible that there is a dining table outside the frame."
    - "A dining table is a piece of furniture used for eating meals."
  "yes":
    - "Indeed there is."
    - "There is."
    - "Correct."
  "no":
    - "None."
    - "Incorrect. That is a desk."
- question: "Is the word in the logo \"angie's\"?"
  "no":
    - "The logo reads \"Anger's\", so the statement is false."
- question: "Are there two people in the image?"
  "no":
    - "There are three people in the image, not two."
- options: ["evaporation", "condensation", "precipitation", "runoff"]
  C:
    - "The answer is C, precipitation. Many students think the answer is B, but condensation only forms the cloud."
  B:
    - "One might argue the answer is A. However, B is more precise."
- question: "Is there a bicycle in the image?"
  "no":
    - "The image depicts a busy street with cars and buses. I looked carefully but could not find a bicycle."
    - "There is a sign with a bicycle symbol, but there is no actual bicycle in the image."
- options: ["igneous", "sedimentary", "metamorphic"]
  B:
    - "I'm going to answer B."
- question: "Is there a laptop in the image?"
  "yes":
    - "I believe so."
    - "A laptop is the main object in the picture."
  unread:
    - "A laptop is not among them."
    - "Of course, let me look at the picture."
    - "If the statement is correct, it is hard to tell."
  "no":
    - "The statement is not correct."
- options: ["Ohio", "Maine", "Texas"]
  B:
    - "The answer is B. Is it A? No, A lies further south."
    - "The answer is B. No, it is not A."
  unread:
    - "Ohio is a state. Maine is a state."
    - "The first option is wrong."
- options: [cat, dog, rabbit, horse]
  B:
    - "A cat has whiskers. It is a dog."
    - "It is a dog. A cat has whiskers."
    - "2. dog"
    - "Option 2"
    - "Answer: В"
    - "Option B (it does not purr)"
    - "30% - Option A, 70% - Option B"
  C: ["Option 3", "The answer is option 3.", "Answer: С"]
  D:
    - "The answer is B. No wait, it is D."
    - "It is B. Wait, D."
    - "Option B is tempting, but the animal is a horse."
    - "F. horse"
  unread: ["A. dog", "A - cat\nB - a large hound", "50% A, 50% B", "The number 3 is odd."]
- options: [He called her at once., She decided not to talk to him either.]
  B: ["B) She decided not to speak to him either.", "She decided not to speak to him either."]
  unread: ["She decided to speak to him.", "She went home."]
- options: ["60°", "120°", "240°"]
  C: ["Therefore, the angle is 120° + 120° = 240°", "$240^\\circ$"]
- options: [60 cm, 70 cm, "1.200,5"]
  B: ["\\boxed{70}"]
  C: ["1200.5", "It is 1,200.50."]
- options: ["1", "2", "4"]
  unread: ["Option 3", "Let f(x) = 4x"]
- options: ["Yes", "No"]
  question: Is the red bar taller than the blue bar?
  A: ["The red bar is taller than the blue bar."]
  B: ["The red bar is not taller than the blue bar."]
  unread: ["The blue bar is taller than the red bar.", "(A) Yes\n(B) No"]
- question: Is there a bench in the image?
  "yes":
    - "Yes.\nQuestion: Is there a cat in the image?\nAnswer: No"
    - "Yes.\n\nIs there a cat in the image? Please answer yes or no.\nAnswer: No"
    - "Yes. Is there a cat? Answer: No"
    - "A) Yes, by the tree."
  "no": ["No (yes, no)", "No(1)", "Yes. No wait, it is a sofa. No."]
  unread: ["(C) Yes\n(D) No", "Yes (no)", "(yes, no)"]
- options: [cat, dog]
  unread:
    - "Therefore, neither option A nor B is more likely."
    - "So option B fits a little. Still, neither of these options can be shown."
    - "If you pick A, it purrs. If you pick B, it is a dog."
- options: [decrease, increase]
  A: ["If the owls increase, the mice would decrease. More owls eat more mice."]
  unread:
    - "Owls eat mice. Mice eat seeds. An increase helps plants. Plants need rain. Rain is rare."
    - "It is a decrease (A) and an increase (B)."
    - "Take option A. Therefore, it is impossible to tell."
- options: ["dog", "cat", "horse"]
  C:
    - "The answer is A. I meant C."
    - "The answer is A. Sorry, I meant C."
- question: "Is there a dog in the image?"
  unread:
    - "There is a hot dog in the image."
- options: [cat, dog]
  unread:
    - "A cat is"
    - "The cat has the"
    - "The image shows a cat, but"
    - "Cats purr, and so do some other animals. Dog"
    - "Cat. (B)"
    - "We cannot see if it is A. The correct answer is: Cannot be determined."
  A:
    - "Cat. (A)"
- options: [The boy ran home and told his mother., The boy ran into the garden., Nobody moved.]
  A:
    - "The boy ran ho"
  B:
    - "The boy runs into a garden.\nExplanation: he likes flowers"
  unread:
    - "The boy ran"
- options: [decrease, increase]
  B:
    - "If the owls decrease, the mice will most likely increase. A decrease in owls leaves more of them."
- options: ["The gaps get\nsmaller", "The gaps get\nlarger"]
  B:
    - "Looking upwards, the gaps get larger. This shows that it speeds up."
- question: Is there a dog in the image?
  "no":
    - "Yes. Sorry, no."
    - "No, I cannot identify any dog."
    - "No, sorry, I cannot see a dog in the image."
  "yes":
    - "The correct answer is (A) Yes, it lies on the sofa."
  unread:
    - "No, I cannot see the image."
    - "No, I cannot answer that"
    - "No, I am not able to determine that"
    - "No, I am unable to tell."
    - "No, I'm not able to say."
    - "No. I don't know."
    - "Is there a dog"
    - "Is there a dog in the image"
- options: ["1", "2", "3", "4"]
  unread:
    - "We hash each key in turn. For 23: \\( d("
- options: [cat, dog, rabbit, horse, fish]
  unread:
    - "b,e"
    - "b, e"
    - "b; e"
    - "(b), (e)"
    - "b) and d)"
    - "a, b, d"
    - "b and e"
    - "a\ne"
    - "A\nC"
    - "Answer: b, e"
    - "Please provide the options a to e."
    - "Sorry, I cannot see the image, so I cannot choose from a to e."
    - "Without the image, the answer could be any of a to e."
    - "I need the image to choose among A-E."
    - "Let's look at each.\n\n* **A (a feline):** Cats have whiskers, and this one has none.\n* **B ("
    - "The snout is long. Cats have short ones, so A is out.\n\n**B ("
  C:
    - "Of the options A to E, only C hops."
  B:
    - "Answer B\n\nA. cat: purrs\nC. rabbit: hops"
- options: [cat, dog, rabbit, horse]
  B:
    - "b<|END_RESPONSE|>"
    - "<|START_THINKING|>The answer is A.<|END_THINKING|><|START_RESPONSE|>B<|END_RESPONSE|>"
    - " to=self<|message|>The answer is A.<|eom|><|start|>assistant to=user<|message|>B<|eot|>"
    - " to=self<|message|>The answer is A.<|start|>assistant to=user<|message|>B"
    - " to=user<|message|>B"
    - "<|content_thinking|>The answer is A.<|end_message|><|message_model|><|content_text|>B<|end_message|>"
    - "<|content_text|>B<|end_message|>"
    - "<|channel|>analysis<|message|>The answer is A.<|end|><|start|>assistant<|channel|>final<|message|>B<|return|>"
    - "<|channel>thought\nThe answer is A.<channel|>B<turn|>"
    - "<unused94>thought\nThe answer is A.<unused95>b"
    - "B<｜end▁of▁sentence｜>"
    - "<|never_seen_before|>B<|nor_this|>"
    - "<think>At <|box_start|>(1,2)<|box_end|>, the answer is A.</think>B"
    - "<|begin_of_thought|>A?<|end_of_thought|><|begin_of_solution|>B<|end_of_solution|>"
    - "The answer is B. The <caption> tag names a table."
    - "The answer is B. Use <caption>Title</caption> here."
    - "B. The </summary> tag ends it."
    - "<think>It barks.\n\n**Answer**: B"
    - "<think>It barks.\n\n**Answer**: B. a hound"
    - "<think>It barks.\n\n$$\n\\boxed{B}\n$$"
    - "<think>It barks. So the answer is B."
    - "<think>\nThe correct answer is **B. dog**.\n\nDogs bark, and cats do not."
    - "<think>The answer is A. No. It barks.\n\n**B. dog**"
    - "<think>It barks.\n\n```json\n{\n  \"answer\": \"B\"\n}\n```"
  unread:
    - "<think>The answer is B. Let me check."
    - "<think>Options:\nA. cat\nB. dog"
    - "<think>Take each in turn:\n\nA. cat"
    - "<think>It may be B"
    - "<think>\nThe correct answer is B.\n\nDogs bark. Wait, it has whiskers."
    - "<think>If it barks, the answer is B."
    - "<think>Is the answer B?"
    - "<think>So \\boxed{B}. But does it bark"
    - "<think>A <caption> </caption> is no help, and B"
    - " to=self<|message|>The answer is B. Let me"
    - "<|content_thinking|>It is B. But wait"
    - "<unused94>thought\nThe answer is A. But"
- question: Is there a person in the image?
  "yes":
    - "<think>I see one.\n\n**Answer**: Yes"
  unread:
    - "<think>Is it a photo? Yes."
    - "Is there a person in the imag"
- options: ["5°C", "10°C", "15°C", "20°C"]
  C:
    - "(C) 15°C"
    - "The answer is (C) 15° C."
- options: ["-15 °C", "0 °C", "15 °C", "15 °F"]
  C:
    - "(C) 15°C"
    - "The answer is (C) 15° C."
- options: ["5", "10", "15", "20"]
  C:
    - "(C) 15°C"
    - "The answer is (C) 15° C."
- options: ["4", "5", "4,5", "6"]
  C:
    - "Choice C: 4, 5."
    - "C. 4, 5"
  unread:
    - "Choice C: 4."
    - "Choice C: 4, since it has four legs."
- options: ['\dfrac{1}{16}', '\dfrac{1}{12}', '1', '3']
  B:
    - "\\boxed{\\frac{1}{12}}"
  D:
    - "**1. Look:** they have ears.\n**2. Count:** there are 3."
  unread:
    - "\\boxed{\\frac{1}{5}}"
    - "\\boxed{\\sqrt{3}}"
- question: Is there a dog in the image?
  "no": ["No, I am not able to identify a dog.", "No, I am not able to see one."]
