// `app::Scene` agrees with scene.comp, and `old::Scene` does not.
#include <array>
#include <cstdint>
#include <glm/glm.hpp>

template <class T> struct alignas(16) Padded { T value; };

namespace app {
enum class Count : uint32_t {};
struct Camera { glm::mat4 view; };
struct Light { glm::vec3 position; float radius; glm::vec3 color; };

class Scene : public Camera {
    static const int version = 2;
    float m_time;
    alignas(16) glm::vec3 m_sunDirection;
    alignas(16) glm::mat3x4 m_normal;
    std::array<Padded<Light>, 2> m_lights;
    Padded<float> m_weights[2];
    Count m_count;
} scene;
}

namespace old {
struct Scene { glm::mat4 view; float time; alignas(16) glm::vec3 sunDirection; alignas(16) glm::mat3 normal; } scene;
}

int main() {}
