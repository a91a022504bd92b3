# Model-written replies, under the reading that each one must get.
- options: [con mèo, con chó, con thỏ, con ngựa]
  B:
    - "Đáp án đúng là B."
    - "Đáp án: B"
    - "B là đáp án đúng."
    - "Tôi chọn phương án B."
    - "Không phải A mà là B."
    - "Trong ảnh có một con chó."
    - "Đáp án là A. Khoan, đáp án là B."
    - "Phương án A sai. Phương án B đúng."
  unread:
    - "Đáp án không phải là A."
    - "Tôi không biết."
    - "A hoặc B."
    - "Nó chứa vitamin D."
- question: Có con chó trong ảnh không?
  "yes":
    - "Có"
    - "Có, có một con chó."
    - "Câu trả lời là có."
    - "Có một con chó trong ảnh."
    - "Vâng."
  "no":
    - "Không."
    - "Không, không có con chó nào."
    - "Câu trả lời là không."
    - "Không có con chó nào trong ảnh."
    - "Tôi không thấy con chó nào."
  unread:
    - "Tôi không biết."
    - "Không biết."
    - "Có hoặc không?"
    - "Có con chó trong ảnh không"
    - "Có lẽ vậy."
- question: "Có con chó trong hình ảnh không?"
  "no":
    - "Có. À không, không có."
