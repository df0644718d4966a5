#include "slug.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

char *slug(const char *text) {
    char *result = calloc(strlen(text) + 1, 1);
    size_t length = 0;
    for (const char *at = text; *at; at++) {
        if (isalnum((unsigned char)*at))
            result[length++] = tolower((unsigned char)*at);
        else if (length && result[length - 1] != '-')
            result[length++] = '-';
    }
    return result;
}
