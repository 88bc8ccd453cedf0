title: MUCT, with every other person a stranger
dataset: muct
gallery: {split: gallery}
strangers: {every: 2, false_accepts: 5}
splits_by: split
splits:
  lighting: {expect: {gallery: 276, probes: 276}}
  viewpoint: {expect: {gallery: 276, probes: 276}}
