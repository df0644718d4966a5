/* Print each word of a file with its count, in order of first appearance. Case is ignored. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { MOST_WORDS = 1 << 16, LONGEST = 32 };

static char words[MOST_WORDS][LONGEST];
static int counts[MOST_WORDS], known;

static void count(const char *word) {
    int at = 0;
    while (at < known && strcmp(words[at], word) != 0) at++;
    if (at == known) {
        if (known == MOST_WORDS) return;
        strcpy(words[known++], word);
    }
    counts[at]++;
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
