title: Yale B from one frontal image, trained on Extended Yale B
dataset: yaleb
train: {where: {part: extended}}
gallery: {part: original, light: A+000E+00}
splits:
  subset3:
    probes: {part: original, subset: 3}
    expect: {gallery: 10, probes: 120, train: 1774}
  subset4:
    probes: {part: original, subset: 4}
    expect: {gallery: 10, probes: 140, train: 1774}
  subset5:
    probes: {part: original, subset: 5}
    expect: {gallery: 10, probes: 190, train: 1774}
