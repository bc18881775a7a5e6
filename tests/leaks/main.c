// Uses the driver as a C program does, and destroys all that it made. It takes a compute, a vertex and a fragment shader.
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define MUST(call) require((call) == VK_SUCCESS, #call)

enum { SIZE = 64, WORDS = SIZE * SIZE };

static VkDevice device;

static void require(int holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "failed: %s\n", what);
        exit(1);
    }
}

static VkPipelineShaderStageCreateInfo load(const char *path, VkShaderStageFlagBits stage) {
    static uint32_t code[4096];
    FILE *file = fopen(path, "rb");
    require(file != NULL, path);
    VkShaderModuleCreateInfo info = {TYPE(SHADER_MODULE_CREATE_INFO), .pCode = code};
    info.codeSize = fread(code, 1, sizeof code, file);
    fclose(file);
    VkPipelineShaderStageCreateInfo loaded = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = stage, .pName = "main"};
    MUST(vkCreateShaderModule(device, &info, NULL, &loaded.module));
    return loaded;
}

static VkDeviceMemory allocate(VkMemoryRequirements needs) {
    VkDeviceMemory memory;
    VkMemoryAllocateInfo info = {TYPE(MEMORY_ALLOCATE_INFO), .allocationSize = needs.size};
    MUST(vkAllocateMemory(device, &info, NULL, &memory));
    return memory;
}

static VkPipeline make_graphics(VkPipelineLayout layout, const VkPipelineShaderStageCreateInfo *stages) {
    VkFormat format = VK_FORMAT_R32_UINT;
    VkGraphicsPipelineCreateInfo info = {
        TYPE(GRAPHICS_PIPELINE_CREATE_INFO),
        .pNext = &(VkPipelineRenderingCreateInfo){TYPE(PIPELINE_RENDERING_CREATE_INFO), .colorAttachmentCount = 1,
                                                  .pColorAttachmentFormats = &format},
        .stageCount = 2,
        .pStages = stages,
        .pVertexInputState = &(VkPipelineVertexInputStateCreateInfo){TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO)},
        .pInputAssemblyState = &(VkPipelineInputAssemblyStateCreateInfo){
            TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO), .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST},
        .pViewportState = &(VkPipelineViewportStateCreateInfo){
            TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO), .viewportCount = 1, .scissorCount = 1,
            .pViewports = &(VkViewport){0, 0, SIZE, SIZE, 0, 1}, .pScissors = &(VkRect2D){{0, 0}, {SIZE, SIZE}}},
        .pRasterizationState = &(VkPipelineRasterizationStateCreateInfo){
            TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO), .lineWidth = 1},
        .pMultisampleState = &(VkPipelineMultisampleStateCreateInfo){
            TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO), .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT},
        .pColorBlendState = &(VkPipelineColorBlendStateCreateInfo){
            TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO), .attachmentCount = 1,
            .pAttachments = &(VkPipelineColorBlendAttachmentState){.colorWriteMask = VK_COLOR_COMPONENT_R_BIT}},
        .layout = layout,
    };
    VkPipeline pipeline;
    MUST(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    return pipeline;
}

static void barrier(VkCommandBuffer commands, const VkImageMemoryBarrier *image) {
    VkAccessFlags any = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
    VkMemoryBarrier all = {TYPE(MEMORY_BARRIER), .srcAccessMask = any, .dstAccessMask = any};
    VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    vkCmdPipelineBarrier(commands, stages, stages | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0, NULL, image != NULL, image);
}

// Draws each pixel's number, copies the picture to a buffer, and doubles it there.
static void work(char **paths) {
    VkMemoryRequirements needs;
    VkBuffer buffer;
    VkBufferUsageFlags buffer_usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
    MUST(vkCreateBuffer(device, (&(VkBufferCreateInfo){TYPE(BUFFER_CREATE_INFO), .size = 4 * WORDS, .usage = buffer_usage}),
                        NULL, &buffer));
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    VkDeviceMemory buffer_memory = allocate(needs);
    MUST(vkBindBufferMemory(device, buffer, buffer_memory, 0));

    VkImage image;
    VkImageCreateInfo image_info = {
        TYPE(IMAGE_CREATE_INFO), .imageType = VK_IMAGE_TYPE_2D, .format = VK_FORMAT_R32_UINT, .extent = {SIZE, SIZE, 1},
        .mipLevels = 1, .arrayLayers = 1, .samples = VK_SAMPLE_COUNT_1_BIT,
        .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
    MUST(vkCreateImage(device, &image_info, NULL, &image));
    vkGetImageMemoryRequirements(device, image, &needs);
    VkDeviceMemory image_memory = allocate(needs);
    MUST(vkBindImageMemory(device, image, image_memory, 0));
    VkImageView view;
    VkImageSubresourceRange range = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
    VkImageViewCreateInfo view_info = {TYPE(IMAGE_VIEW_CREATE_INFO), .image = image, .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                       .format = image_info.format, .subresourceRange = range};
    MUST(vkCreateImageView(device, &view_info, NULL, &view));

    VkDescriptorSetLayout set_layout;
    VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    VkDescriptorSetLayoutCreateInfo set_info = {TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .bindingCount = 1, .pBindings = &binding};
    MUST(vkCreateDescriptorSetLayout(device, &set_info, NULL, &set_layout));
    VkDescriptorPool sets;
    VkDescriptorPoolCreateInfo sets_info = {TYPE(DESCRIPTOR_POOL_CREATE_INFO), .maxSets = 1, .poolSizeCount = 1,
                                            .pPoolSizes = &(VkDescriptorPoolSize){binding.descriptorType, 1}};
    MUST(vkCreateDescriptorPool(device, &sets_info, NULL, &sets));
    VkDescriptorSet set;
    VkDescriptorSetAllocateInfo one_set = {TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), .descriptorPool = sets,
                                           .descriptorSetCount = 1, .pSetLayouts = &set_layout};
    MUST(vkAllocateDescriptorSets(device, &one_set, &set));
    VkWriteDescriptorSet write = {TYPE(WRITE_DESCRIPTOR_SET), .dstSet = set, .descriptorCount = 1,
                                  .descriptorType = binding.descriptorType,
                                  .pBufferInfo = &(VkDescriptorBufferInfo){buffer, 0, VK_WHOLE_SIZE}};
    vkUpdateDescriptorSets(device, 1, &write, 0, NULL);

    VkPipelineLayout layout;
    VkPipelineLayoutCreateInfo layout_info = {TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1, .pSetLayouts = &set_layout};
    MUST(vkCreatePipelineLayout(device, &layout_info, NULL, &layout));
    VkPipelineShaderStageCreateInfo stages[] = {load(paths[0], VK_SHADER_STAGE_COMPUTE_BIT),
                                                load(paths[1], VK_SHADER_STAGE_VERTEX_BIT),
                                                load(paths[2], VK_SHADER_STAGE_FRAGMENT_BIT)};
    VkPipeline compute, graphics = make_graphics(layout, stages + 1);
    VkComputePipelineCreateInfo compute_info = {TYPE(COMPUTE_PIPELINE_CREATE_INFO), .stage = stages[0], .layout = layout};
    MUST(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &compute_info, NULL, &compute));

    VkCommandPool pool;
    MUST(vkCreateCommandPool(device, &(VkCommandPoolCreateInfo){TYPE(COMMAND_POOL_CREATE_INFO)}, NULL, &pool));
    VkCommandBuffer commands;
    VkCommandBufferAllocateInfo one_buffer = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = pool, .commandBufferCount = 1};
    MUST(vkAllocateCommandBuffers(device, &one_buffer, &commands));
    MUST(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO)}));
    VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;
    barrier(commands, &(VkImageMemoryBarrier){TYPE(IMAGE_MEMORY_BARRIER), .newLayout = general, .image = image,
                                              .subresourceRange = range});
    VkRenderingAttachmentInfo color = {TYPE(RENDERING_ATTACHMENT_INFO), .imageView = view, .imageLayout = general};
    vkCmdBeginRendering(commands, &(VkRenderingInfo){TYPE(RENDERING_INFO), .renderArea.extent = {SIZE, SIZE}, .layerCount = 1,
                                                     .colorAttachmentCount = 1, .pColorAttachments = &color});
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, graphics);
    vkCmdDraw(commands, 3, 1, 0, 0);
    vkCmdEndRendering(commands);
    barrier(commands, NULL);
    VkBufferImageCopy whole = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, .imageExtent = image_info.extent};
    vkCmdCopyImageToBuffer(commands, image, general, buffer, 1, &whole);
    barrier(commands, NULL);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, compute);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
    vkCmdDispatch(commands, WORDS, 1, 1);
    barrier(commands, NULL);
    MUST(vkEndCommandBuffer(commands));

    VkQueue queue;
    vkGetDeviceQueue(device, 0, 0, &queue);
    VkSubmitInfo submission = {TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands};
    MUST(vkQueueSubmit(queue, 1, &submission, VK_NULL_HANDLE));
    MUST(vkQueueWaitIdle(queue));
    uint32_t *words;
    MUST(vkMapMemory(device, buffer_memory, 0, VK_WHOLE_SIZE, 0, (void **)&words));
    for (uint32_t index = 0; index < WORDS; index++) require(words[index] == 2 * index, "the results");

    vkDestroyCommandPool(device, pool, NULL);
    vkDestroyPipeline(device, graphics, NULL);
    vkDestroyPipeline(device, compute, NULL);
    for (int stage = 0; stage < 3; stage++) vkDestroyShaderModule(device, stages[stage].module, NULL);
    vkDestroyPipelineLayout(device, layout, NULL);
    vkDestroyDescriptorPool(device, sets, NULL);
    vkDestroyDescriptorSetLayout(device, set_layout, NULL);
    vkDestroyImageView(device, view, NULL);
    vkDestroyImage(device, image, NULL);
    vkDestroyBuffer(device, buffer, NULL);
    vkFreeMemory(device, image_memory, NULL);
    vkFreeMemory(device, buffer_memory, NULL);
}

int main(int count, char **arguments) {
    require(count == 4, "three shaders");
    // Twice, since the loader unloads the driver with the last instance.
    for (int round = 0; round < 2; round++) {
        VkInstance instance;
        VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3};
        VkInstanceCreateInfo instance_info = {TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application};
        MUST(vkCreateInstance(&instance_info, NULL, &instance));
        VkPhysicalDevice physical;
        MUST(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical));
        VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, .pQueuePriorities = &(float){1}};
        VkPhysicalDeviceVulkan13Features features = {TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES), .dynamicRendering = VK_TRUE};
        VkDeviceCreateInfo info = {TYPE(DEVICE_CREATE_INFO), .pNext = &features, .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queue};
        MUST(vkCreateDevice(physical, &info, NULL, &device));
        work(arguments + 1);
        vkDestroyDevice(device, NULL);
        vkDestroyInstance(instance, NULL);
    }
}
