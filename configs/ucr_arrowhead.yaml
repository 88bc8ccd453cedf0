protocol:
  title: ArrowHead, as its archive splits it
  dataset: ucr_arrowhead
  clusters: []  # its classes are not people
  splits:
    test:
      gallery: {split: train}
      probes: {split: test}
      expect: {gallery: 36, probes: 175}
  published:
    - source: Middlehurst et al., in tsml-eval's results for this split
      rank1: {HIVE-COTE 2: {test: 86.86}}
methods: [gpm-plus, euclidean]
