title: GRM and the rivals of table 5.1 on MUCT
protocol: muct
methods: [grm-combined, lbp, weighted-lbp, sis, gabor-jets, hgpp]
