protocol: muct_open
methods: [grm-plus, sis, lbp]
