name: marvl
title: MaRVL
version: 2
kind: yes_no
languages: [id, sw, ta, tr, zh]
parallel: false
metrics: [acc, yes_ratio, unread]
# Its statements speak of the left and the right picture, which this image has side by side.
columns: {question: [hypothesis, caption], image: horizontally_stacked_img, category: chapter}
sources:
  default: {dataset: floschne/marvl, split: "{language}"}
