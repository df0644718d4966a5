# Lines of made-up words, a few of them far more common than the rest.
BEGIN {
    srand(ENVIRON["AUTO_IMPROVE_SEED"] + 0)
    for (w = 0; w < 4000; w++)
        for (n = 2 + int(rand() * 7); n > 0; n--) words[w] = words[w] sprintf("%c", 97 + int(rand() * 26))
    for (i = 0; i < 6000; i++) {
        word = words[int(rand() * rand() * 4000)]
        printf "%s%s", (rand() < 0.05 ? toupper(word) : word), (rand() < 0.1 ? ".\n" : " ")
    }
}
