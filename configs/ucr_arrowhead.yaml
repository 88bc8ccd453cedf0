protocol:
  title: ArrowHead, as its archive splits it
  dataset: ucr_arrowhead
  clusters: []  # its classes are not people
  splits:
    test:
      gallery: {split: train}
      probes: {split: test}
      expect: {gallery: 36, probes: 175}
methods: [gpm-plus, euclidean]
