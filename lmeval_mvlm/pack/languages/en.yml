code: en
name: English
aliases: [eng, eng_Latn, en_US]
code_page: cp1252

prompt:
  hint: "Hint:"
  question: "Question:"
  options: "Options:"
  answer: "Answer:"
  select: Please select the correct answer from the options above.
  yes_no: Please answer yes or no.
  instruction_openers: [please, answer, reply, respond]
  yes: [yes]
  no: [no]
  short:
    hint: "Context:"
    select: Answer with the option's letter from the given choices directly.
    yes_no: Answer the question using a single word or phrase.

sample:
  shapes: {circle: a circle, square: a square, triangle: a triangle, star: a star, cross: a cross, arrow: an arrow}
  colours: {red: red, blue: blue, green: green, yellow: yellow}
  which_shape: Which shape does the image show?
  which_colour: What colour is the shape?
  how_many: How many circles are in the image?
  chart_hint: The chart shows the results of three measurements.
  tallest: What colour is the tallest bar?
  shortest: What colour is the shortest bar?
  arrow_to: What does the arrow point to?
  arrow_from: What is at the start of the arrow?
  exists: Is there {} in the image?
  count: Are there exactly {} circles in the image?
  left: Is the circle to the left of the square?
  right: Is the circle to the right of the square?
  colour: Is the shape {}?
  title: Is the title of this poster "{}"?
  name: Is the name under this face "{}"?
  day: Does the image show a landscape by day?
  night: Does the image show a landscape at night?
  pyramid: Is the structure in the image a pyramid?
  bridge: Is the structure in the image a bridge?
  rectangles: Is this painting made of rectangles?
  circles: Is this painting made of circles?
  word: Is the word in the image "{}"?
  stop: Must a car stop at this traffic light?
  go: May a car drive on at this traffic light?
  result: Is the result of the calculation in the image {}?
  water: Does the Latin word in the image mean "water"?
  fire: Does the Latin word in the image mean "fire"?
  output: Does the Python code in the image print {}?

reader:
  yes: [yes, yeah, yep, yup, true, yea, ya]
  no: [no, nope, false, not necessarily, nah]
  yes_alone: [absolutely, certainly, definitely, indeed, of course, sure, exactly, affirmative, there is,
    indeed there is, it is, it does, I think so, I believe so]
  no_alone: [none, negative, not at all, not really, absolutely not, certainly not, definitely not,
    of course not, I don't think so, I don't believe so]
  ambiguous: [no, true, false, ya]
  not: [not, no, never, neither, nor, none, nothing, nobody, nowhere, without, cannot, can't, isn't, aren't,
    wasn't, weren't, doesn't, don't, didn't, won't, wouldn't, couldn't, shouldn't, unable, absent, lacks,
    could not, am not, not able, am not able, am unable]
  answer: [answer, ans, response, my choice, my pick, final choice, verdict, final_answer, correct_answer]
  option: [option, options, choice, choices, alternative, statement]
  is: [is, be, was, it's, that's, seems, appears, being, remains, looks like]
  right: [correct, correctly, right, true, best, closest, accurate, accurately, appropriate, suitable, fits,
    matches, most likely, most probable, most plausible, most reasonable, most fitting, most consistent,
    most logical, more likely, more accurate, more appropriate, better, supported, more precise, most precise,
    most sense, more probable, more plausible]
  wrong: [wrong, incorrect*, false, inaccurate*, unlikely, implausible, irrelevant, invalid, less, least,
    ruled out, eliminated, excluded, is out, are out]
  choose: [choose, chose, chosen, select, selected, pick, go with, going with, go for, opt for, lean towards,
    lean toward, settle on, leaves, leaving, left with, I'd say, I would say, I will say, I guess, my guess,
    corresponds to, corresponding to, aligns with, aligning with, think, believe, going to answer,
    will answer, would answer, I'll answer, I'd answer]
  unlike: [than, unlike, instead of, as opposed to, compared to, compared with, except, rule out, rules out,
    ruling out, eliminate, eliminates, eliminating, exclude, excludes, excluding, another, second best,
    next best, first glance, at first, initially, might argue, could argue, might think, may think,
    might assume, many think, some think, people think, students think, tempting to]
  therefore: [therefore, thus, hence, so, consequently, accordingly, conclusion, conclude, in summary,
    in short, to summarize, to sum up, overall, ultimately, this means, which means, clear that, evident that]
  correction: [wait, actually, correction, oops, hold on, I mean, I meant, on second thought,
    on closer inspection, upon closer inspection, on closer look, looking again, looking more closely,
    let me reconsider, let me correct, I made a mistake, my mistake, scratch that, sorry]
  if: [if, whether, unless, suppose, supposing, assuming, otherwise]
  maybe: [maybe, perhaps, possibly, might, may, could, possible that]
  know: [know, tell, say, determine, determined, identify, confirm, verify, decide, sure, certain, help,
    assist, provide, to answer, looking for, look for, check, asks, asking, asked, to find]
  refusal: [unclear, impossible, uncertain, insufficient, not enough information, hard to tell, hard to say,
    difficult to, none of them, no image, would need, I'd need, need more information, please provide,
    please upload, "no, I cannot see the image", "no, I can't see the image"]
  none: [none of the options, none of these options, none of the given, none of the provided,
    none of the listed, none of the answers, none of the choices, none of the above, neither of the options,
    neither of these options, neither option, not listed, not among the, not provided in the options]
  or: [or, versus, vs]
  and: [and, as well as, so is, so are, so does]
  but: [but, however, although, though, while, whereas, in contrast, on the other hand, conversely]
  because: [because, since, given that, due to]
  exists: [there is, there are, there's, are, shows, show, shown, showing, depicts, depict, depicted,
    contains, contain, features, feature, includes, include, has, have, see, seen, visible, present, appear,
    spot, find, exists, exist, see one]
  picture: [image, images, picture, photo, photograph, scene, frame]
  letter: [letter, number]
  articles: [a, an, the]
  fillers: [in, on, at, of, to, for, with, by, from, as, this, that, these, those, it, its, they, there, here,
    I, we, you, me, my, which, any, some, do, does, did, can, would, will, should, must, has to, I'd, I'll,
    I'm, also, then, now, indeed, clearly, definitely, certainly, obviously, probably, likely, really, simply,
    just, only, still, again, very, most, more, final, finally, given, provided, either, both, please, well,
    ok, okay, hmm, not only, no doubt, without doubt, without a doubt, e.g., i.e., of course, unfortunately,
    absolutely, actual, please choose, please select, as well]
  words: [hot dog, teddy bear]
  letter_words: [a, i]
  numbers: [zero, one, two, three, four, five, six, seven, eight, nine, ten, eleven, twelve]
  ordinals: [first, second, third, fourth, fifth]
  endings: [s]
