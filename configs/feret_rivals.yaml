title: GRM and the rivals of table 5.1 on FERET
protocol: feret
methods: [grm-combined, grm-holistic, lbp, weighted-lbp, sis, gabor-jets, hgpp]
