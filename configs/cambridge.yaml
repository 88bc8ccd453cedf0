# Table 6.1, figures 6.4 and 6.5
protocol: cambridge
methods: [gpm, gm, euclidean, correlation]
