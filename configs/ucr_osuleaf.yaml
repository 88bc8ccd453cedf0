protocol:
  title: OSULeaf, as its archive splits it
  dataset: ucr_osuleaf
  clusters: []  # its classes are not people
  splits:
    test:
      gallery: {split: train}
      probes: {split: test}
      expect: {gallery: 200, probes: 242}
methods: [gpm-plus, euclidean]
