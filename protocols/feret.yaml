title: FERET
dataset: feret
gallery: {split: gallery}
splits:
  fb: {probes: {split: fb}, expect: {gallery: 1196, probes: 1195}}
  fc: {probes: {split: fc}, expect: {gallery: 1196, probes: 194}}
  dup1: {probes: {split: dup1}, expect: {gallery: 1196, probes: 722}}
  dup2: {probes: {split: dup2}, expect: {gallery: 1196, probes: 234}}
published:
  - source: Lui 2010, table 5.1
    rank1:
      grm-holistic: {fb: 94.1, fc: 92.8, dup1: 70.8, dup2: 76.9}
      grm-local: {fb: 97.2, fc: 97.4, dup1: 78.2, dup2: 80.8}
      grm-combined: {fb: 97.7, fc: 97.9, dup1: 79.9, dup2: 84.6}
  - source: other authors, as quoted in Lui 2010, table 5.1
    rank1:
      weighted-lbp: {fb: 97.0, fc: 79.0, dup1: 66.0, dup2: 64.0}
      hgpp: {fb: 97.6, fc: 98.9, dup1: 77.7, dup2: 76.1}
      gabor-jets: {fb: 99.5, fc: 99.5, dup1: 85.0, dup2: 79.5}
      lbp: {fb: 93.0, fc: 51.0, dup1: 61.0, dup2: 50.0}
      sis: {fb: 91.0, fc: 90.0, dup1: 68.0, dup2: 68.0}
  - source: Lui 2010, table 5.2
    rank1:
      brute-force: {fb: 69.0, fc: 60.3, dup1: 55.0, dup2: 54.7}
      tangent-one-sided: {fb: 68.2, fc: 33.0, dup1: 39.2, dup2: 33.3}
      tangent-two-sided: {fb: 81.3, fc: 18.0, dup1: 44.5, dup2: 41.9}
