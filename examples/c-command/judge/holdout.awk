# Noise instead of language: any printable character, some overlong words, and no final line end.
BEGIN {
    srand(ENVIRON["AUTO_IMPROVE_SEED"] + 0)
    for (i = 0; i < 20000; i++) {
        if (rand() < 0.001) printf "%s", "pneumonoultramicroscopicsilicovolcanoconiosis"
        printf "%c", 32 + int(rand() * 95)
    }
}
