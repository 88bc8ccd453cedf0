protocol:
  title: Georgia Tech faces in sets of three, with two sets a person as the gallery
  dataset: stills_gt
  sets: triple
  splits:
    test:
      gallery: {triple_split: gallery}
      probes: {triple_split: probes}
      expect: {gallery: 300, probes: 450}
methods: [set-plus, image-plus, chordal, mean]
