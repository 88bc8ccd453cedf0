protocol:
  title: HAPT's activities and changes of posture, with people 1 to 21 as the gallery
  dataset: hapt
  splits:
    test:
      gallery: {split: train}
      probes: {split: test}
methods: [gpm-plus, dtw]
