protocol:
  title: Georgia Tech faces, loosely cropped, with two a person as the gallery
  dataset: stills_gt
  splits:
    test:
      gallery: {split: gallery}
      probes: {split: probes}
      expect: {gallery: 100, probes: 650}
methods: [image-plus, grm-plus, correlation]
