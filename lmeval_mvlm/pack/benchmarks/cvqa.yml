name: cvqa
title: CVQA
version: 2
kind: choice
# The English task has the twins of all rows. A code names a country where the language alone would mislead.
languages: [en, am, ar-eg, bg, bn, br, es-ar, es-cl, es-co, es-ec, es-es, es-mx, es-uy, fil, ga, hi, id, ig, ja, jv,
            ko, min, mn, mr, ms, no, om, pt-br, ro, ru, rw, si, su, sw, ta, te, ur-in, ur-pk, zh, zh-sg]
parallel: true
english_has_more: true
sources:
  default: {dataset: afaji/cvqa, split: test}
about:
  saved_as: [cvqa]
  spellings: {translated: en}
