protocol:
  title: BasicMotions, as its archive splits it
  dataset: ucr_basicmotions
  clusters: []  # its classes are not people
  splits:
    test:
      gallery: {split: train}
      probes: {split: test}
      expect: {gallery: 40, probes: 40}
methods: [gpm-plus, euclidean]
