protocol:
  title: UMIST faces in sets of three, with two sets a person as the gallery
  dataset: stills_umist
  sets: triple
  splits:
    test:
      gallery: {triple_split: gallery}
      probes: {triple_split: probes}
      expect: {gallery: 120, probes: 240}
methods: [set-plus, image-plus, chordal, mean]
