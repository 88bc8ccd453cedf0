protocol:
  title: OSULeaf, as its archive splits it
  dataset: ucr_osuleaf
  clusters: []  # its classes are not people
  splits:
    test:
      gallery: {split: train}
      probes: {split: test}
      expect: {gallery: 200, probes: 242}
  published:
    - source: Middlehurst et al., in tsml-eval's results for this split
      rank1: {HIVE-COTE 2: {test: 96.69}}
methods: [gpm-plus, euclidean]
