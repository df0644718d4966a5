/* Print each word of a file with its count, in order of first appearance. Case is ignored. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { MOST_WORDS = 1 << 16, LONGEST = 32 };

static char words[MOST_WORDS][LONGEST];
static int counts[MOST_WORDS], known;
static int slots[2 * MOST_WORDS]; /* a word's place in `words`, plus one; 0 is free */

static void count(const char *word) {
    unsigned hash = 0;
    for (const char *letter = word; *letter; letter++) hash = hash * 31 + (unsigned char)*letter;
    hash %= 2 * MOST_WORDS;
    if (!slots[hash]) {
        if (known == MOST_WORDS) return;
        strcpy(words[known++], word);
        slots[hash] = known;
    }
    counts[slots[hash] - 1]++;
}

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (!file) {
        fputs("usage: wordfreq FILE\n", stderr);
        return 2;
    }
    char word[LONGEST];
    int length = 0, letter;
    do {
        letter = getc(file);
        if (isalpha(letter)) {
            if (length < LONGEST - 1) word[length++] = (char)tolower(letter);
        } else if (length) {
            word[length] = '\0';
            count(word);
            length = 0;
        }
    } while (letter != EOF);
    for (int at = 0; at < known; at++) printf("%d %s\n", counts[at], words[at]);
    return 0;
}
