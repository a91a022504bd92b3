# The benchmark of `make demo`. `--data sample` draws its questions.
name: colours
title: Colours
kind: yes_no
languages: [en, de, es, fr, it]
parallel: true
about: {sample: colours}
