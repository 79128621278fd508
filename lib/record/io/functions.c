/* Wraps the C library's file functions, so that --io can record them. This is a library of its own, so that
 * other recordings leave them alone. The C library calls its own functions directly, so the write under an
 * fwrite is not seen again; nor is anything inside an MPI call.
 *
 * Headers rename and inline these functions in many ways, so each is defined under a name of ours, with the
 * symbol that a compiled program asks for. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/uio.h>

#include "record/core/io.h"

#define LIST(...) __VA_ARGS__

/* Defines real_SYMBOL(), which gives the C library's function. It is looked up before the program starts,
 * because a later search would free the text of a dlerror that the program is about to print. */
#define FIND(type, symbol, parameters)                                                                       \
    typedef type type_of_##symbol parameters;                                                                \
    static type_of_##symbol *real_##symbol(void)                                                             \
    {                                                                                                        \
        static any_function *_Atomic found;                                                                  \
        if (!found)                                                                                          \
            found = find_hidden_function(#symbol);                                                           \
        return (type_of_##symbol *)found;                                                                    \
    }                                                                                                        \
    __attribute__((constructor)) static void find_##symbol(void)                                             \
    {                                                                                                        \
        real_##symbol();                                                                                     \
    }

/* Declares the wrapper of a symbol and a way to the real function, and begins the wrapper's definition. */
#define DEFINE(type, symbol, parameters)                                                                     \
    EXPORTED type wrap_##symbol parameters __asm__(#symbol);                                                 \
    FIND(type, symbol, parameters)                                                                           \
    type wrap_##symbol parameters

/* The arguments are members of struct io_call. */
#define BEGIN(name, ...)                                                                                     \
    static const struct callee callee = {#name, EVT_CLASS_IO};                                               \
    struct io_call call = {&callee, __builtin_return_address(0), __VA_ARGS__};                               \
    evt_record_io_begin(&call)

/* `moved` is an expression of `result` that gives the number of bytes. It is negative after a failure. */
#define ACCESS(type, symbol, name, operation, file, place, parameters, arguments, moved)                     \
    DEFINE(type, symbol, parameters)                                                                         \
    {                                                                                                        \
        BEGIN(name, operation, file, .offset = place);                                                       \
        type result = real_##symbol() arguments;                                                             \
        call.bytes = call.is_recorded ? max_i64((int64_t)(moved), EVT_UNKNOWN) : EVT_UNKNOWN;                \
        evt_record_io_end(&call);                                                                            \
        return result;                                                                                       \
    }

/* Descriptors */

#define POSIX(symbol, name, operation, place, parameters, arguments)                                         \
    ACCESS(ssize_t, symbol, name, operation, file, place, (int file, LIST parameters),                       \
           (file, LIST arguments), result)
#define AT_POINTER(symbol, operation, Data, Count)                                                           \
    POSIX(symbol, symbol, operation, EVT_UNKNOWN, (Data data, Count count), (data, count))
#define AT_OFFSET(symbol, operation, Data, Count)                                                            \
    POSIX(symbol, symbol, operation, at, (Data data, Count count, long at), (data, count, at))               \
    POSIX(symbol##64, symbol, operation, at, (Data data, Count count, int64_t at), (data, count, at))
#define WITHOUT_DATA(symbol, operation)                                                                      \
    ACCESS(int, symbol, symbol, operation, file, EVT_UNKNOWN, (int file), (file), EVT_UNKNOWN)

/* clang-format off */
AT_POINTER(read, EVT_READ, void *, size_t)
AT_POINTER(write, EVT_WRITE, const void *, size_t)
AT_POINTER(readv, EVT_READ, const struct iovec *, int)
AT_POINTER(writev, EVT_WRITE, const struct iovec *, int)
AT_OFFSET(pread, EVT_READ, void *, size_t)
AT_OFFSET(pwrite, EVT_WRITE, const void *, size_t)
AT_OFFSET(preadv, EVT_READ, const struct iovec *, int)
AT_OFFSET(pwritev, EVT_WRITE, const struct iovec *, int)
POSIX(__read_chk, read, EVT_READ, EVT_UNKNOWN, (void *data, size_t count, size_t room), (data, count, room))
POSIX(__pread_chk, pread, EVT_READ, at, (void *data, size_t count, long at, size_t room), (data, count, at, room))
POSIX(__pread64_chk, pread, EVT_READ, at, (void *data, size_t count, int64_t at, size_t room), (data, count, at, room))
WITHOUT_DATA(close, EVT_CLOSE)
WITHOUT_DATA(fsync, EVT_FLUSH)
WITHOUT_DATA(fdatasync, EVT_FLUSH)
/* clang-format on */

/* Streams */

static int descriptor_of(FILE *stream)
{
    int program_errno = errno;
    int descriptor = stream ? fileno(stream) : -1;
    errno = program_errno;
    return descriptor;
}

#define STDIO(type, symbol, name, operation, parameters, arguments, moved)                                   \
    ACCESS(type, symbol, name, operation, descriptor_of(stream), EVT_UNKNOWN, parameters, arguments, moved)
#define LOCKED_OR_NOT(type, symbol, ...)                                                                     \
    STDIO(type, symbol, symbol, __VA_ARGS__) STDIO(type, symbol##_unlocked, symbol, __VA_ARGS__)
#define STDOUT(symbol, name, parameters, arguments, moved)                                                   \
    ACCESS(int, symbol, name, EVT_WRITE, descriptor_of(stdout), EVT_UNKNOWN, parameters, arguments, moved)

/* clang-format off */
LOCKED_OR_NOT(size_t, fread, EVT_READ, (void *data, size_t size, size_t count, FILE *stream),
              (data, size, count, stream), result * size)
LOCKED_OR_NOT(size_t, fwrite, EVT_WRITE, (const void *data, size_t size, size_t count, FILE *stream),
              (data, size, count, stream), result * size)
LOCKED_OR_NOT(char *, fgets, EVT_READ, (char *text, int size, FILE *stream), (text, size, stream),
              result ? strlen(result) : 0)
LOCKED_OR_NOT(int, fputs, EVT_WRITE, (const char *text, FILE *stream), (text, stream), result < 0 ? 0 : strlen(text))
LOCKED_OR_NOT(int, fflush, EVT_FLUSH, (FILE *stream), (stream), EVT_UNKNOWN)
STDIO(size_t, __fread_chk, fread, EVT_READ, (void *data, size_t room, size_t size, size_t count, FILE *stream),
      (data, room, size, count, stream), result * size)
STDIO(char *, __fgets_chk, fgets, EVT_READ, (char *text, size_t room, int size, FILE *stream),
      (text, room, size, stream), result ? strlen(result) : 0)
STDIO(int, fgetc, fgetc, EVT_READ, (FILE *stream), (stream), result != EOF)
STDIO(int, getc, getc, EVT_READ, (FILE *stream), (stream), result != EOF)
STDIO(int, fputc, fputc, EVT_WRITE, (int byte, FILE *stream), (byte, stream), result != EOF)
STDIO(int, putc, putc, EVT_WRITE, (int byte, FILE *stream), (byte, stream), result != EOF)
STDIO(ssize_t, getline, getline, EVT_READ, (char **text, size_t *room, FILE *stream), (text, room, stream),
      max_i64(result, 0))
STDIO(ssize_t, getdelim, getdelim, EVT_READ, (char **text, size_t *room, int end, FILE *stream),
      (text, room, end, stream), max_i64(result, 0))
STDIO(ssize_t, __getdelim, getdelim, EVT_READ, (char **text, size_t *room, int end, FILE *stream),
      (text, room, end, stream), max_i64(result, 0))
STDIO(int, fclose, fclose, EVT_CLOSE, (FILE *stream), (stream), EVT_UNKNOWN)
STDIO(int, pclose, pclose, EVT_CLOSE, (FILE *stream), (stream), EVT_UNKNOWN)
STDIO(int, vfprintf, vfprintf, EVT_WRITE, (FILE *stream, const char *format, va_list list), (stream, format, list), result)
STDIO(int, __vfprintf_chk, vfprintf, EVT_WRITE, (FILE *stream, int level, const char *format, va_list list),
      (stream, level, format, list), result)
STDOUT(puts, puts, (const char *text), (text), result < 0 ? 0 : strlen(text) + 1)
STDOUT(putchar, putchar, (int byte), (byte), result != EOF)
STDOUT(vprintf, vprintf, (const char *format, va_list list), (format, list), result)
/* clang-format on */

/* A function with a variable number of arguments passes them to its counterpart that takes a va_list. */
#define PRINTS(symbol, name, file, parameters, real, arguments)                                              \
    DEFINE(int, symbol, (LIST parameters, ...))                                                              \
    {                                                                                                        \
        BEGIN(name, EVT_WRITE, descriptor_of(file), .offset = EVT_UNKNOWN);                                  \
        va_list list;                                                                                        \
        va_start(list, format);                                                                              \
        int result = real_##real()(file, LIST arguments, list);                                              \
        va_end(list);                                                                                        \
        call.bytes = max_i64(result, EVT_UNKNOWN);                                                           \
        evt_record_io_end(&call);                                                                            \
        return result;                                                                                       \
    }

/* clang-format off */
PRINTS(fprintf, fprintf, stream, (FILE *stream, const char *format), vfprintf, (format))
PRINTS(printf, printf, stdout, (const char *format), vfprintf, (format))
PRINTS(__fprintf_chk, fprintf, stream, (FILE *stream, int level, const char *format), __vfprintf_chk, (level, format))
PRINTS(__printf_chk, printf, stdout, (int level, const char *format), __vfprintf_chk, (level, format))
/* clang-format on */

static int64_t position_in(const struct io_call *call, FILE *stream)
{
    int program_errno = errno;
    int64_t position = call->is_recorded ? ftello(stream) : EVT_UNKNOWN;
    errno = program_errno;
    return position;
}

/* Only the stream's position tells how much was read. */
#define SCANS(prefix)                                                                                        \
    FIND(int, prefix##vfscanf, (FILE * stream, const char *format, va_list list))                            \
    DEFINE(int, prefix##fscanf, (FILE * stream, const char *format, ...))                                    \
    {                                                                                                        \
        BEGIN(fscanf, EVT_READ, descriptor_of(stream), .offset = EVT_UNKNOWN);                               \
        call.offset = position_in(&call, stream);                                                            \
        va_list list;                                                                                        \
        va_start(list, format);                                                                              \
        int result = real_##prefix##vfscanf()(stream, format, list);                                         \
        va_end(list);                                                                                        \
        call.bytes = call.offset < 0 ? EVT_UNKNOWN : position_in(&call, stream) - call.offset;               \
        evt_record_io_end(&call);                                                                            \
        return result;                                                                                       \
    }

/* clang-format off */
SCANS()
SCANS(__isoc99_)
SCANS(__isoc23_)
/* clang-format on */

/* Opening */

#define OPENS(type, symbol, name, parameters, prepare, arguments, opened)                                    \
    DEFINE(type, symbol, parameters)                                                                         \
    {                                                                                                        \
        prepare;                                                                                             \
        BEGIN(name, EVT_OPEN, -1, path, EVT_UNKNOWN, EVT_UNKNOWN);                                           \
        type result = real_##symbol() arguments;                                                             \
        call.descriptor = opened;                                                                            \
        evt_record_io_end(&call);                                                                            \
        return result;                                                                                       \
    }
#define TAKE_MODE                                                                                            \
    va_list list;                                                                                            \
    va_start(list, flags);                                                                                   \
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(list, mode_t) : 0;            \
    va_end(list)
#define SMALL_OR_LARGE(type, symbol, ...)                                                                    \
    OPENS(type, symbol, symbol, __VA_ARGS__) OPENS(type, symbol##64, symbol, __VA_ARGS__)

/* clang-format off */
SMALL_OR_LARGE(int, open, (const char *path, int flags, ...), TAKE_MODE, (path, flags, mode), result)
SMALL_OR_LARGE(int, openat, (int folder, const char *path, int flags, ...), TAKE_MODE, (folder, path, flags, mode), result)
SMALL_OR_LARGE(int, creat, (const char *path, mode_t mode), , (path, mode), result)
SMALL_OR_LARGE(FILE *, fopen, (const char *path, const char *mode), , (path, mode), descriptor_of(result))
SMALL_OR_LARGE(FILE *, freopen, (const char *path, const char *mode, FILE *stream), , (path, mode, stream),
               descriptor_of(result))
OPENS(int, __open_2, open, (const char *path, int flags), , (path, flags), result)
OPENS(int, __open64_2, open, (const char *path, int flags), , (path, flags), result)
/* clang-format on */

DEFINE(int, dup2, (int from, int to))
{
    int result = real_dup2()(from, to);
    evt_record_io_forget(to);
    return result;
}

DEFINE(int, dup3, (int from, int to, int flags))
{
    int result = real_dup3()(from, to, flags);
    evt_record_io_forget(to);
    return result;
}
