/* Print the slug of standard input. */
#include <stdio.h>
#include <stdlib.h>

#include "slug.h"

int main(void) {
    static char text[1 << 24];
    text[fread(text, 1, sizeof text - 1, stdin)] = 0;
    char *result = slug(text);
    puts(result);
    free(result);
    return 0;
}
