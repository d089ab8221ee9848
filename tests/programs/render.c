// Draws with Mesa's software renderer. With an argument, it gives the renderer vertices that cannot
// be read.
#include <stddef.h>
#include <stdio.h>
#include <sys/mman.h>

#define GL_GLEXT_PROTOTYPES
#include <GL/osmesa.h>

enum { SIDE = 512, FRAMES = 40 };

static const char *const shader =
    "void main() { vec2 z = vec2(0.0), c = gl_FragCoord.xy / 256.0 - vec2(1.5, 1.0);"
    " for (int i = 0; i < 40; i++) z = clamp(vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c, "
    "-2.0, 2.0);"
    " gl_FragColor = vec4(z, 0.0, 1.0); }";

int main(int count, char **arguments) {
    (void)arguments;
    static unsigned pixels[SIDE * SIDE];
    static const float corners[] = {-1, -1, 3, -1, -1, 3};
    if (!OSMesaMakeCurrent(OSMesaCreateContext(OSMESA_RGBA, NULL), pixels, GL_UNSIGNED_BYTE, SIDE,
                           SIDE))
        return 1;
    GLuint fragment = glCreateShader(GL_FRAGMENT_SHADER);
    GLuint program = glCreateProgram();
    glShaderSource(fragment, 1, &shader, NULL);
    glCompileShader(fragment);
    glAttachShader(program, fragment);
    glLinkProgram(program);
    glUseProgram(program);
    glEnableClientState(GL_VERTEX_ARRAY);
    glVertexPointer(2, GL_FLOAT, 0,
                    count > 1
                        ? mmap(NULL, sizeof corners, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                        : corners);
    for (int frame = 0; frame < FRAMES; frame++) {
        glDrawArrays(GL_TRIANGLES, 0, 3);
        glFinish();
    }
    unsigned sum = 0;
    for (size_t i = 0; i < sizeof pixels / sizeof *pixels; i++)
        sum = sum * 31 + pixels[i];
    printf("%u\n", sum);
}
