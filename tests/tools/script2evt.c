/* script2evt: the stream that the script on stdin describes; tests/support/script.h has the language. */
#include <stdio.h>

#include "tests/support/script.h"

int main(void)
{
    char *script = NULL;
    size_t capacity = 0;
    bool has_text = getdelim(&script, &capacity, '\0', stdin) > 0;
    struct fault fault = {0};
    struct output output;
    bool done =
        output_open(&output, NULL, &fault) && script_to_stream(has_text ? script : "", &output, &fault);
    if (!done)
        fprintf(stderr, "script2evt: %s\n", fault.text);
    output_discard(&output);
    free(script);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
